"""A series at another length."""

from __future__ import annotations

import numpy as np


def resample(series: np.ndarray, steps: int) -> np.ndarray:
    """To `steps` rows: by averaging where that is under half as many, else by interpolation."""
    if len(series) >= 2 * steps:
        return np.array([part.mean(axis=0) for part in np.array_split(series, steps)])
    at = np.linspace(0, len(series) - 1, steps)
    return np.stack(
        [np.interp(at, np.arange(len(series)), channel) for channel in series.T], axis=1
    )
