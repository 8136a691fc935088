"""A set of voiceprints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.files.inventory import path_of, piece_of
from earmark.methods.clustering.spectral import unit_rows


@dataclass
class Voiceprints:
    """Rules read `series`. Distances read `items`: the same series, or supervectors."""

    ids: list[str]
    hashes: list[str]
    labels: list[str]
    series: list[np.ndarray]
    items: list[np.ndarray]


def recording_names(keys: Sequence[str]) -> tuple[list[str], list[str]]:
    """Ids and hashes of recordings: their paths and SHA-256, with `#piece` if files are cut."""
    is_cut = any(map(piece_of, keys))
    ends = [f"#{piece_of(key) + 1}" * is_cut for key in keys]
    return tuple(
        [part(key) + end for key, end in zip(keys, ends, strict=True)]
        for part in (path_of, lambda key: key[:64])
    )  # type: ignore[return-value]


def supervector_items(vectors: np.ndarray, centre: np.ndarray) -> list[np.ndarray]:
    return [unit_rows(vector[None] - centre) for vector in vectors]
