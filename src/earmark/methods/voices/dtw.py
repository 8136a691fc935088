"""Dynamic time warping between many series of shape (steps, channels)."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from earmark.cores import count_cores
from earmark.errors import EarmarkError
from earmark.methods.voices.dtw_kernel import condense, kernel
from earmark.methods.voices.lanes import LANES
from earmark.methods.voices.series import as_series


@dataclass(frozen=True)
class Warper:
    """With `squared`, a distance is the root of the summed squares; else Algorithm 1's sum.

    `band` is how many steps a path may stray, beyond the difference of the two lengths.
    """

    squared: bool = False
    band: int | None = None
    threads: int = 1

    def _each_pack(
        self,
        queries: Sequence[np.ndarray],
        others: Sequence[np.ndarray],
        is_triangle: bool,
        keep: Callable[[int, np.ndarray], None],
    ) -> None:
        """Call `keep` with each pack's first column and its distances, (queries, members).

        In a triangle, the queries stop at the pack's last member.
        """
        points = np.ascontiguousarray(np.concatenate(queries), float)
        edges = np.cumsum([0, *map(len, queries)])
        band = -1 if self.band is None else min(self.band, 2**40)

        warp_pack = kernel(points.shape[1] == 1, self.squared, band >= 0)

        def warp(first: int) -> None:
            members = others[first : first + LANES]
            lengths = np.array([len(members[lane % len(members)]) for lane in range(LANES)])
            shape = int(lengths.max()), points.shape[1], LANES
            pack = np.zeros(math.prod(shape) + 8)
            pack = pack[-pack.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)
            for lane, one in enumerate(members):
                pack[: len(one), :, lane] = one
            needed = edges[: first + len(members)] if is_triangle else edges
            sums = warp_pack(points, needed, pack, lengths, band)[:, : len(members)]
            keep(first, np.sqrt(sums) if self.squared else sums)

        with ThreadPoolExecutor(self.threads) as pool:
            list(pool.map(warp, reversed(range(0, len(others), LANES))))

    def between(self, queries: Sequence[np.ndarray], others: Sequence[np.ndarray]) -> np.ndarray:
        """Shape (queries, others). Fastest if `others` are sorted by length."""
        found = np.empty((len(queries), len(others)))

        def keep(first: int, values: np.ndarray) -> None:
            found[:, first : first + LANES] = values

        self._each_pack(queries, others, False, keep)
        return found

    def first_rows(
        self, series: Sequence[np.ndarray], count: int, order: np.ndarray | None = None
    ) -> np.ndarray:
        """The first `count` rows of SciPy's condensed form. `order` gives each series' place."""
        order = np.arange(len(series)) if order is None else order
        found = np.empty(count * (2 * len(series) - count - 1) // 2)
        self._each_pack(series[:count], series, True, partial(condense, found, order))
        return found

    def all_pairs(self, series: Sequence[np.ndarray]) -> np.ndarray:
        """SciPy's condensed form."""
        order = np.argsort([len(one) for one in series], kind="stable")
        return (
            self.first_rows([series[i] for i in order], len(series), order)
            if len(order)
            else np.zeros(0)
        )


def dtw_distances(
    series: Iterable[Any],
    cost: Literal["euclidean", "squared"] = "euclidean",
    band: int | None = None,
    threads: int | None = None,
) -> np.ndarray:
    """DTW between all pairs of series of shape (steps,) or (steps, channels), in condensed form.

    `euclidean` sums the distances between matched steps; `squared` is the root of their summed
    squares. `band` is dtaidistance's `window` less one. All cores are used unless `threads` is set.
    """
    if cost not in ("euclidean", "squared"):
        raise EarmarkError(f"cost must be 'euclidean' or 'squared', not {cost!r}.")
    if band is not None and band < 0:
        raise EarmarkError(f"band cannot be negative, but is {band}.")
    return Warper(cost == "squared", band, count_cores(threads)).all_pairs(as_series(series))
