"""Recordings' statistics under a background mixture of standardised frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from earmark.methods.models import gmm


def frame_statistics(
    ubm: Mapping[str, np.ndarray], recordings: Sequence[np.ndarray]
) -> dict[str, Any]:
    mixture = gmm.Mixture(ubm["weights"], ubm["means"], ubm["variances"])
    counts = np.zeros((len(recordings), len(mixture.weights)), np.float32)
    offsets = np.zeros((len(recordings), *mixture.means.shape), np.float32)
    for row, frames in enumerate(recordings):
        blocks = np.array_split(frames, -(-len(frames) // gmm.TASK))
        standard = ((block - ubm["centre"]) / ubm["scale"] for block in blocks)
        counts[row], offsets[row] = gmm.statistics(mixture, standard)
    return {"weights": mixture.weights, "counts": counts, "offsets": offsets}
