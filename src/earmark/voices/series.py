"""Operations on series of shape (steps, channels)."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

import numpy as np

DEFAULT_STEPS = 16


def z_normalise(series: np.ndarray) -> np.ndarray:
    spread = series.std(axis=0)
    return (series - series.mean(axis=0)) / np.where(spread > 0, spread, 1)


def resample(series: np.ndarray, steps: int) -> np.ndarray:
    """To `steps` rows: by averaging where that is under half as many, else by interpolation."""
    if len(series) >= 2 * steps:
        return np.array([part.mean(axis=0) for part in np.array_split(series, steps)])
    at = np.linspace(0, len(series) - 1, steps)
    return np.stack([np.interp(at, np.arange(len(series)), channel) for channel in series.T], axis=1)


def common_steps(series: Sequence[np.ndarray]) -> int:
    lengths = {len(one) for one in series}
    return lengths.pop() if len(lengths) == 1 else DEFAULT_STEPS


def fingerprint(series: np.ndarray) -> str:
    """Equal for equal values, however the file spelled them."""
    values = np.ascontiguousarray(series, "<f8") + 0.0
    return hashlib.sha256(values.tobytes()).hexdigest()
