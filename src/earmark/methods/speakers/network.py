"""The speaker network: convolutions over time, pooled into one vector (an x-vector)."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

STEM, STRIDE = 5, 2  # frames that the first layer sees, and moves by
TAPS, DILATIONS = 3, (1, 2, 3)  # of the residual layers
LEAST_VARIANCE = 1e-4


def _context(frames: np.ndarray, taps: int, dilation: int = 1, stride: int = 1) -> np.ndarray:
    """Each frame beside its neighbours, with zeros past the ends."""
    (hearings, count, width), reach = frames.shape, taps // 2 * dilation
    padded = np.zeros((hearings, count + 2 * reach, width), np.float32)
    padded[:, reach : reach + count] = frames
    starts = range(0, 2 * reach + 1, dilation)
    return np.concatenate([padded[:, start : start + count : stride] for start in starts], axis=2)


def embed(weights: Mapping[str, np.ndarray], heard: np.ndarray) -> np.ndarray:
    """Bands of shape (hearings, frames, bands) to an embedding of each hearing. A layer's last row
    is its bias."""

    def affine(name: str, x: np.ndarray) -> np.ndarray:
        found = x.reshape(-1, x.shape[-1]) @ weights[name][:-1]
        return np.add(found, weights[name][-1], out=found).reshape(*x.shape[:-1], -1)

    def layer(name: str, x: np.ndarray) -> np.ndarray:
        return np.maximum(found := affine(name, x), 0, out=found)

    x = layer("stem", _context(heard, STEM, stride=STRIDE))
    for dilation in DILATIONS:
        x += layer(f"block{dilation}", _context(x, TAPS, dilation))
    x = layer("widen", x)
    x -= (mean := x.mean(axis=1, keepdims=True))
    variance = np.einsum("hfc,hfc->hc", x, x) / x.shape[1]
    return affine("head", np.hstack([mean[:, 0], np.sqrt(variance.clip(LEAST_VARIANCE))]))
