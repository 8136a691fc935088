"""The speaker network: convolutions over time, pooled into one vector (an x-vector)."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

STEM, STRIDE = 5, 2  # frames that the first layer sees, and moves by
TAPS, DILATIONS = 3, (1, 2, 3)  # of the residual layers
LEAST_VARIANCE = 1e-4


def _context(frames: np.ndarray, taps: int, dilation: int = 1, stride: int = 1) -> np.ndarray:
    """Each frame beside its neighbours, with zeros past the ends."""
    reach = taps // 2 * dilation
    padded = np.zeros((len(frames) + 2 * reach, frames.shape[1]), np.float32)
    padded[reach : reach + len(frames)] = frames
    starts = range(0, 2 * reach + 1, dilation)
    return np.hstack([padded[start : start + len(frames) : stride] for start in starts])


def embed(weights: Mapping[str, np.ndarray], heard: np.ndarray) -> np.ndarray:
    """Bands of shape (frames, bands) to an embedding. A layer's last row is its bias."""

    def affine(name: str, x: np.ndarray) -> np.ndarray:
        found = x @ weights[name][:-1]
        return np.add(found, weights[name][-1], out=found)

    def layer(name: str, x: np.ndarray) -> np.ndarray:
        return np.maximum(found := affine(name, x), 0, out=found)

    x = layer("stem", _context(heard, STEM, stride=STRIDE))
    for dilation in DILATIONS:
        x += layer(f"block{dilation}", _context(x, TAPS, dilation))
    x = layer("widen", x)
    return affine("head", np.append(x.mean(axis=0), np.sqrt(x.var(axis=0).clip(LEAST_VARIANCE))))
