"""Overlapping frames of a signal of any length, a block at a time."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import as_strided

from earmark.methods.samples import RATE, Samples

BLOCK_FRAMES = 2048


def framing(window_ms: float, overlap: float) -> tuple[int, int]:
    """Window and hop, in samples."""
    window = round(window_ms * RATE / 1000)
    return window, max(round(window * (1 - overlap)), 1)


def frame_blocks(
    samples: Samples, window: int, hop: int, preemphasis: float = 0.0
) -> Iterator[np.ndarray]:
    """Read-only float32 views of shape (frames, window). The last frame is padded with zeros."""
    total = 1 + max(-(-(len(samples) - window) // hop), 0)
    for first in range(0, total, BLOCK_FRAMES):
        count = min(BLOCK_FRAMES, total - first)
        start, length = first * hop, (count - 1) * hop + window
        part = samples[start : start + length]
        block = np.zeros(length, np.float32)
        block[: len(part)] = part
        if preemphasis and len(part):
            block[1 : len(part)] -= np.float32(preemphasis) * part[:-1]
            if start:
                block[0] -= preemphasis * samples[start - 1 : start][0]
        yield as_strided(block, (count, window), (4 * hop, 4), writeable=False)


def frame_energy(samples: Samples, window: int, hop: int) -> np.ndarray:
    """Each frame's sum of squares about its own mean, shape (frames,)."""
    return np.concatenate(
        [
            np.maximum(np.vecdot(frames, frames) - np.einsum("ij->i", frames) ** 2 / window, 0)
            for frames in frame_blocks(samples, window, hop)
        ]
    )
