"""Dynamic time warping between many series of shape (steps, channels)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from earmark.commands import count_cores
from earmark.errors import EarmarkError
from earmark.voices.dtw_kernel import LANES, warp_pack
from earmark.voices.series import as_series

QUERIES = 256  # series that one task warps against a pack


@dataclass(frozen=True)
class Warper:
    """With `squared`, a distance is the root of the summed squares; else Algorithm 1's sum.

    `band` is how many steps a path may stray, beyond the difference of the two lengths.
    """

    squared: bool = False
    band: int | None = None
    threads: int = 1

    def _packs(
        self, queries: Sequence[np.ndarray], others: Sequence[np.ndarray], shift: int | None
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Rows, columns and their distances. With `shift`, only where row + shift < column
        matters."""
        points = np.ascontiguousarray(np.concatenate(queries), float)
        edges = np.cumsum([0, *map(len, queries)])

        def warp(task: tuple[int, int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            first, start, stop = task
            members = others[first : first + LANES]
            lengths = np.resize([len(one) for one in members], LANES)
            pack = np.zeros((points.shape[1], lengths.max(), LANES))
            for lane, one in enumerate(members):
                pack[:, : len(one), lane] = one.T
            band = -1 if self.band is None else min(self.band, 2**40)
            sums = warp_pack(
                points,
                edges[start : stop + 1],
                pack.reshape(len(pack), -1),
                lengths,
                self.squared,
                band,
            )
            sums = sums[:, : len(members)]
            return (
                np.arange(start, stop)[:, None],
                first + np.arange(len(members)),
                np.sqrt(sums) if self.squared else sums,
            )

        tasks = []
        for first in reversed(range(0, len(others), LANES)):
            count = len(queries) if shift is None else min(first + LANES - shift - 1, len(queries))
            tasks += [
                (first, start, min(start + QUERIES, count)) for start in range(0, count, QUERIES)
            ]
        with ThreadPoolExecutor(self.threads) as pool:
            yield from pool.map(warp, tasks)

    def between(self, queries: Sequence[np.ndarray], others: Sequence[np.ndarray]) -> np.ndarray:
        """Shape (queries, others). Fastest if `others` are sorted by length."""
        found = np.empty((len(queries), len(others)))
        for rows, columns, values in self._packs(queries, others, None):
            found[rows, columns] = values
        return found

    def first_rows(
        self, series: Sequence[np.ndarray], count: int, order: np.ndarray | None = None
    ) -> np.ndarray:
        """The first `count` rows of SciPy's condensed form. `order` gives each series' place in
        it."""
        total, order = len(series), np.arange(len(series)) if order is None else order
        found = np.empty(count * (2 * total - count - 1) // 2)
        for rows, columns, values in self._packs(series[:count], series, 0):
            low, high = (
                np.minimum(order[rows], order[columns]),
                np.maximum(order[rows], order[columns]),
            )
            wanted = rows < columns
            found[(low * (2 * total - low - 3) // 2 + high - 1)[wanted]] = values[wanted]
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
