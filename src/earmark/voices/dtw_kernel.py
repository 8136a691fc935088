"""The compiled core of DTW: series against a pack of others, one to each vector lane.

Arrays over a pack are flat, with the lane innermost: cell `step * LANES + lane`.
"""

from __future__ import annotations

import numba
import numpy as np

LANES = 32
FAR = 1e300
_compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
u = np.uint64  # unsigned indices need no wrap-around check, which would stop vectorisation
STEP = u(LANES)


@_compiled
def _costs(
    point: np.ndarray, pack: np.ndarray, start: int, stop: int, squared: bool, cost: np.ndarray
) -> None:
    """The local costs of one time step against the pack's cells from `start` to `stop`."""
    cells, whole = range(u(start), u(stop)), len(point) - len(point) % 4
    for k in cells:
        cost[k] = 0
    for c in range(0, whole, 4):
        q0, q1, q2, q3 = point[c], point[c + 1], point[c + 2], point[c + 3]
        p0, p1, p2, p3 = pack[c], pack[c + 1], pack[c + 2], pack[c + 3]
        for k in cells:
            cost[k] += (p0[k] - q0) ** 2 + (p1[k] - q1) ** 2 + (p2[k] - q2) ** 2 + (p3[k] - q3) ** 2
    for c in range(whole, len(point)):
        q0, p0 = point[c], pack[c]
        for k in cells:
            cost[k] += (p0[k] - q0) ** 2
    if not squared:
        for k in cells:
            cost[k] = np.sqrt(cost[k])


@_compiled
def _advance(above: np.ndarray, row: np.ndarray, cost: np.ndarray, start: int, stop: int) -> None:
    """Algorithm 1's recurrence for one row. Rows begin with one step of border."""
    for k in range(u(start), u(stop)):
        row[k + STEP] = cost[k] + min(min(above[k], above[k + STEP]), row[k])


@_compiled
def _advance_one_channel(
    above: np.ndarray, row: np.ndarray, value: float, pack: np.ndarray, squared: bool
) -> None:
    """`_costs` and `_advance` in one pass."""
    for k in range(u(len(pack))):
        gap = pack[k] - value
        row[k + STEP] = (gap * gap if squared else abs(gap)) + min(
            min(above[k], above[k + STEP]), row[k]
        )


@_compiled
def _advance_in_band(
    above: np.ndarray,
    row: np.ndarray,
    cost: np.ndarray,
    point: np.ndarray,
    pack: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    squared: bool,
) -> None:
    """Each lane may use its steps from `low` up to, but not including, `high`."""
    start, stop = low.min() * LANES, high.max() * LANES
    _costs(point, pack, start, stop, squared, cost)
    for lane in range(LANES):
        cost[start + lane : low[lane] * LANES : LANES] = FAR
        cost[high[lane] * LANES + lane : stop : LANES] = FAR
    row[start : start + LANES] = FAR
    _advance(above, row, cost, start, stop)


@_compiled
def warp_pack(
    points: np.ndarray,
    edges: np.ndarray,
    pack: np.ndarray,
    lengths: np.ndarray,
    squared: bool,
    band: int,
) -> np.ndarray:
    """Summed costs, shape (series, LANES), of each series `points[edges[i] : edges[i + 1]]`.

    `pack` has shape (channels, steps * LANES). A `band` below zero means none.
    """
    found, cells = np.empty((len(edges) - 1, LANES)), pack.shape[1]
    cost, rows = np.empty(cells), np.empty((2, cells + LANES + 8))
    rows = rows.reshape(-1)[(-rows.ctypes.data % 64) // 8 :]  # aligned for wide loads
    above, row = rows[: cells + LANES], rows[cells + LANES : 2 * (cells + LANES)]
    low, high = np.empty(LANES, np.int64), np.empty(LANES, np.int64)
    for number in range(len(found)):
        query = points[edges[number] : edges[number + 1]]
        above[:], row[:] = FAR, FAR
        above[:LANES] = 0
        for step in range(len(query)):
            if band >= 0:
                for lane in range(LANES):
                    longer = lengths[lane] - len(query)
                    low[lane] = max(step + min(longer, 0) - band, 0)
                    high[lane] = min(step + max(longer, 0) + band + 1, lengths[lane])
                _advance_in_band(above, row, cost, query[step], pack, low, high, squared)
            elif len(pack) == 1:
                _advance_one_channel(above, row, query[step, 0], pack[0], squared)
            else:
                _costs(query[step], pack, 0, cells, squared, cost)
                _advance(above, row, cost, 0, cells)
            if step == 0:
                above[:LANES] = FAR
            above, row = row, above
        for lane in range(LANES):
            found[number, lane] = above[lengths[lane] * LANES + lane]
    return found
