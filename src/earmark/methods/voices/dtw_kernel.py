"""The compiled core of DTW: series against a pack of others, one to each vector lane."""

from __future__ import annotations

from functools import cache
from typing import Any

import numba
import numpy as np

from earmark.methods.compiling import compiled
from earmark.methods.voices.lanes import (
    LANES,
    absolute,
    add,
    fill,
    least,
    load,
    multiply,
    root,
    store,
    subtract,
)

FAR = 1e250
ROWS = 3  # of the cost matrix, filled in one pass: they share loads and hide each other's latency
_inlined = numba.njit(inline="always")


@_inlined
def _add_square(total: Any, values: Any, value: float) -> Any:
    gap = subtract(values, fill(value))
    return add(total, multiply(gap, gap))


@_inlined
def _outside(row: int, column: int, low: Any, high: Any) -> Any:
    """FAR or more in the lanes where the cell lies outside the band, and 0 in the others."""
    lead = fill(column - row)
    return multiply(least(least(subtract(lead, low), subtract(high, lead)), fill(0)), fill(-FAR))


@cache
def kernel(is_single: bool, squared: bool, banded: bool) -> Any:
    """`warp_pack`, compiled for one channel or several, for one cost, and with or without a
    band."""

    def warp_pack(
        points: np.ndarray, edges: np.ndarray, pack: np.ndarray, lengths: np.ndarray, band: int
    ) -> np.ndarray:
        """Algorithm 1's sums, (series, LANES), of each series `points[edges[i] : edges[i + 1]]`
        against the `pack`, of shape (steps, channels, LANES)."""
        steps, channels, _ = pack.shape
        found, bounds = np.empty((len(edges) - 1, LANES)), np.empty((2, LANES))
        above = np.empty((steps + 1) * LANES)
        above = above[-np.int64(above.ctypes.data) % 64 // 8 :]  # aligned for wide loads
        sums, others = above.ctypes.data, pack.ctypes.data
        for number in range(len(found)):
            first, length = edges[number], edges[number + 1] - edges[number]
            behind, ahead = 0, steps
            if banded:
                for lane in range(LANES):
                    bounds[0, lane] = min(lengths[lane] - length, 0) - band
                    bounds[1, lane] = max(lengths[lane] - length, 0) + band
                behind, ahead = int(bounds[0].min()), int(bounds[1].max())
            low, high = load(bounds.ctypes.data, 0), load(bounds.ctypes.data, 1)
            above[:] = FAR
            for row in range(0, length, ROWS):
                start, count = max(row + behind, 0) if banded else 0, min(length - row, ROWS)
                i, j, k = first + row, first + row + min(1, count - 1), first + row + count - 1
                x, y, z = fill(points[i, 0]), fill(points[j, 0]), fill(points[k, 0])
                corner = load(sums, start - 1) if start else fill(FAR if row else 0.0)
                one = two = three = fill(FAR)  # the three rows' sums in the column before
                for column in range(start, min(row + ROWS + ahead, steps)):
                    values = load(others, column * channels)
                    a, b, c = subtract(values, x), subtract(values, y), subtract(values, z)
                    if is_single and not squared:
                        a, b, c = absolute(a), absolute(b), absolute(c)
                    else:
                        a, b, c = multiply(a, a), multiply(b, b), multiply(c, c)
                    if not is_single:
                        for channel in range(1, channels):
                            values = load(others, column * channels + channel)
                            a = _add_square(a, values, points[i, channel])
                            b = _add_square(b, values, points[j, channel])
                            c = _add_square(c, values, points[k, channel])
                        if not squared:
                            a, b, c = root(a), root(b), root(c)
                    if banded:
                        a = add(a, _outside(row, column, low, high))
                        b = add(b, _outside(row + 1, column, low, high))
                        c = add(c, _outside(row + 2, column, low, high))
                    top = load(sums, column)
                    a = add(a, least(least(corner, top), one))
                    b = add(b, least(least(one, two), a))
                    c = add(c, least(least(two, three), b))
                    corner, one, two, three = top, a, b, c
                    store(sums, column, c if count == 3 else b if count == 2 else a)
            for lane in range(LANES):
                found[number, lane] = above[(lengths[lane] - 1) * LANES + lane]
        return found

    return compiled(warp_pack, is_single, squared, banded)


@compiled
def condense(found: np.ndarray, order: np.ndarray, first: int, values: np.ndarray) -> None:
    """Put a pack's distances, whose columns start at `first`, in their places in `found`."""
    for row in range(len(values)):
        for column in range(max(first, row + 1), first + values.shape[1]):
            low, high = min(order[row], order[column]), max(order[row], order[column])
            found[low * (2 * len(order) - low - 3) // 2 + high - 1] = values[row, column - first]
