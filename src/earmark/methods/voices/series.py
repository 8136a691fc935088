"""Operations on series of shape (steps, channels)."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from earmark.errors import EarmarkError
from earmark.limits import LARGEST

DEFAULT_STEPS = 16


def z_normalise(series: np.ndarray) -> np.ndarray:
    spread = series.std(axis=0)
    return (series - series.mean(axis=0)) / np.where(spread > 0, spread, 1)


def common_steps(series: Sequence[np.ndarray]) -> int:
    lengths = {len(one) for one in series}
    return lengths.pop() if len(lengths) == 1 else DEFAULT_STEPS


def fingerprint(series: np.ndarray) -> str:
    """Equal for equal values, however the file spelled them."""
    values = np.ascontiguousarray(series, "<f8") + 0.0
    return hashlib.sha256(values.tobytes()).hexdigest()


def canonical_order(series: Sequence[np.ndarray], prints: Sequence[str]) -> np.ndarray:
    """By length, then content: DTW is fastest so, and no result depends on the input's order."""
    return np.lexsort((np.array(prints), np.array([len(one) for one in series])))


def as_series(given: Iterable[Any]) -> list[np.ndarray]:
    """Checked float arrays, from arrays of shape (steps,) or (steps, channels)."""
    try:
        series = [np.asarray(one, float) for one in given]
    except (TypeError, ValueError) as error:
        raise EarmarkError(f"Series must be arrays of numbers: {error}.") from None
    series = [one[:, None] if one.ndim == 1 else one for one in series]
    for number, one in enumerate(series):
        if one.ndim != 2 or not one.size or one.shape[1] != series[0].shape[1]:
            raise EarmarkError(
                f"Series {number} has shape {one.shape}. Each needs at least one step, "
                "and all the same channels: (steps,) or (steps, channels)."
            )
    if series and not np.abs(np.concatenate(series)).max() <= LARGEST:
        number = next(n for n, one in enumerate(series) if not np.abs(one).max() <= LARGEST)
        raise EarmarkError(f"Series {number} holds NaN, or a value beyond {LARGEST:g}.")
    return series
