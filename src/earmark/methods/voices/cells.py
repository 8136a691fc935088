"""The size of an all-pairs DTW, and its division into blocks."""

from __future__ import annotations

import numpy as np


def row_cells(lengths: np.ndarray, band: int | None) -> np.ndarray:
    """The cells between each series and all later ones. `lengths` are ascending."""
    lengths = lengths.astype(float)
    later = lengths.sum() - lengths.cumsum()
    if band is not None:
        later = np.minimum(later, later + (2 * band + 1 - lengths) * np.arange(len(lengths))[::-1])
    return lengths * later


def block_rows(lengths: np.ndarray, band: int | None, part: int, parts: int) -> tuple[int, int]:
    """The first and past-the-last series of one of `parts` blocks of about equal work."""
    cells = row_cells(lengths, band)
    blocks = np.minimum((cells.cumsum() - cells) * parts // max(cells.sum(), 1), parts - 1)
    return int((blocks < part).sum()), int((blocks <= part).sum())
