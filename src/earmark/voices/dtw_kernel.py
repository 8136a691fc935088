"""The compiled core of DTW: one series against a pack of others, one to each vector lane."""

from __future__ import annotations

import numba
import numpy as np

LANES = 32
FAR = 1e300
_compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
u = np.uint64  # unsigned indices need no wrap-around check, which would stop vectorisation


@_compiled
def _costs(query: np.ndarray, pack: np.ndarray, columns: int, squared: bool, cost: np.ndarray) -> None:
    """The local costs of one time step against all of a pack's: cost[column * LANES + lane]."""
    size, channels = u(columns * LANES), len(query)
    for k in range(size):
        cost[k] = 0
    whole = channels - channels % 4
    for c in range(0, whole, 4):
        q0, q1, q2, q3 = query[c], query[c + 1], query[c + 2], query[c + 3]
        p0, p1, p2, p3 = pack[c], pack[c + 1], pack[c + 2], pack[c + 3]
        for k in range(size):
            cost[k] += (p0[k] - q0) ** 2 + (p1[k] - q1) ** 2 + (p2[k] - q2) ** 2 + (p3[k] - q3) ** 2
    for c in range(whole, channels):
        q0, p0 = query[c], pack[c]
        for k in range(size):
            cost[k] += (p0[k] - q0) ** 2
    if not squared:
        for k in range(size):
            cost[k] = np.sqrt(cost[k])


@_compiled
def warp_pack(
    query: np.ndarray,
    pack: np.ndarray,
    lengths: np.ndarray,
    squared: bool,
    band: int,
    out: np.ndarray,
) -> None:
    pass
