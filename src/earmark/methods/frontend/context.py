"""The auto-encoder's input: each feature's course around a frame, compressed by a DCT."""

from __future__ import annotations

from functools import cache

import numpy as np


@cache
def _basis(width: int, kept: int) -> np.ndarray:
    """The first rows of the orthonormal DCT-II, Hamming-weighted: (width, kept)."""
    basis = np.cos(np.pi * np.outer(np.arange(width) + 0.5, np.arange(kept)) / width)
    basis /= np.linalg.norm(basis, axis=0)
    return (basis * np.hamming(width)[:, None]).astype(np.float32)


def stack_context(frames: np.ndarray, centres: np.ndarray, width: int, kept: int) -> np.ndarray:
    """Shape (len(centres), kept * features), by DCT order then feature: 16 x 39 = 624."""
    around = np.clip(centres[:, None] + np.arange(width) - width // 2, 0, len(frames) - 1)
    return (_basis(width, kept).T @ frames[around]).reshape(len(centres), kept * frames.shape[1])
