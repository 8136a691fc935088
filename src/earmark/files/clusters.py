"""The rows of `clusters.csv` and `assigned.csv`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from earmark.files.inventory import path_of, piece_of

PIECES = ("segment", "start", "end")  # the columns that only files cut into pieces have


def cluster_rows(
    keys: Sequence[str], spans: np.ndarray, clusters: np.ndarray, confidence: np.ndarray
) -> list[dict[str, Any]]:
    """In the order of `keys`. Users see clusters numbered from 1."""
    is_cut = any(map(piece_of, keys))
    rows = []
    for key, (start, end), cluster, chance in zip(
        keys, spans.tolist(), clusters.tolist(), confidence.tolist(), strict=True
    ):
        row = {
            "path": path_of(key),
            "cluster": cluster + 1 if cluster >= 0 else "",
            "confidence": round(chance, 3),
        }
        rows.append(
            row
            | (
                {"segment": piece_of(key) + 1, "start": round(start, 3), "end": round(end, 3)}
                if is_cut
                else {}
            )
        )
    return rows
