"""Series as rows of named features. Each row depends on its own series alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from earmark.methods.resampling import resample

Columns = Iterator[tuple[str, np.ndarray]]  # a name, and values of shape (series, channels)


def time_columns(cube: np.ndarray) -> Columns:
    """`cube` has shape (series, steps, channels)."""
    for step in range(cube.shape[1]):
        yield f"value at step {step + 1}", cube[:, step]


def haar_columns(cube: np.ndarray) -> Columns:
    """The full Haar decomposition. A detail is its span's first half less its second, scaled."""
    steps = cube.shape[1]
    levels, coarse = max(steps.bit_length() - 1, 1), cube
    details: list[np.ndarray] = []
    for _ in range(levels if steps > 1 else 0):
        even = np.concatenate([coarse, coarse[:, -1:]], axis=1) if coarse.shape[1] % 2 else coarse
        left, right = even[:, ::2] * np.sqrt(0.5), even[:, 1::2] * np.sqrt(0.5)
        coarse, details = left + right, [left - right, *details]
    bands = [("A", "level", levels, coarse)]
    bands += [("D", "fall", levels - depth, detail) for depth, detail in enumerate(details)]
    for letter, meaning, level, band in bands:
        for index in range(band.shape[1]):
            first, last = index * 2**level + 1, min((index + 1) * 2**level, steps)
            yield (
                f"Haar {letter}{level}.{index + 1} ({meaning}, steps {first}-{last})",
                band[:, index],
            )


def shape_columns(cube: np.ndarray) -> Columns:
    """Plain descriptions: levels of halves and thirds, trend, spread, roughness, jumps."""
    steps = cube.shape[1]
    span = f"steps 1-{steps}"
    for parts in (1, 2, 3):
        for part in np.array_split(np.arange(steps), min(parts, steps)):
            yield f"mean (steps {part[0] + 1}-{part[-1] + 1})", cube[:, part].mean(axis=1)
    yield f"lowest value ({span})", cube.min(axis=1)
    yield f"highest value ({span})", cube.max(axis=1)
    if steps < 4:
        return
    time = np.arange(steps) - (steps - 1) / 2
    centred = cube - cube.mean(axis=1, keepdims=True)
    slope = np.einsum("nsc,s->nc", centred, time) / (time @ time)
    spread, off_line = centred.std(axis=1), (centred - slope[:, None] * time[:, None]).std(axis=1)
    before = np.arange(1, steps)[:, None]
    explained = (centred.cumsum(axis=1)[:, :-1] ** 2 / (before * (steps - before))).max(axis=1)
    off_jump = np.sqrt(np.maximum(spread**2 - explained, 0))
    yield f"slope per step ({span})", slope
    yield f"spread ({span})", spread
    yield f"spread around a straight line ({span})", off_line
    yield f"mean change per step ({span})", np.abs(np.diff(cube, axis=1)).mean(axis=1)
    yield f"misfit of a line less that of one jump ({span})", off_line - off_jump


REPRESENTATIONS: dict[str, Callable[[np.ndarray], Columns]] = {
    "time": time_columns,
    "haar": haar_columns,
    "shape": shape_columns,
}


def represent(series: Sequence[np.ndarray], name: str, steps: int) -> tuple[np.ndarray, list[str]]:
    """A table of shape (series, features), and the features' names."""
    cube = np.array([resample(one, steps) for one in series], float)
    names, columns = zip(*REPRESENTATIONS[name](cube), strict=True)
    channels = cube.shape[2]
    prefixes = [f"channel {c + 1}: " for c in range(channels)] if channels > 1 else [""]
    return np.hstack(columns), [prefix + name for name in names for prefix in prefixes]
