"""The distances between series that the hierarchy can be built on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist, squareform

from earmark.errors import EarmarkError
from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.resampling import resample
from earmark.methods.voices.series import z_normalise

WARPED = ("dtw", "dtw-squared")
LOCKSTEP = ("euclidean", "manhattan", "canberra", *(f"minkowski{p}" for p in range(1, 11)))
SUPERVECTOR, VOICEPRINT = VECTORS = "supervector", "voiceprint"
Series = Sequence[np.ndarray]


def lockstep(rows: np.ndarray, columns: np.ndarray, name: str) -> np.ndarray:
    """Between all rows of two tables."""
    if name in VECTORS:  # unit vectors, and long ones
        return np.sqrt(np.maximum(2 - 2 * rows @ columns.T, 0))
    name = {"manhattan": "cityblock", "minkowski1": "cityblock", "minkowski2": "euclidean"}.get(
        name, name
    )
    if not name.startswith("minkowski"):
        return cdist(rows, columns, name)
    power = int(name.removeprefix("minkowski"))
    return np.array([(np.abs(columns - row) ** power).sum(axis=1) for row in rows]) ** (1 / power)


@dataclass(frozen=True)
class Space:
    """Lockstep distances compare series resampled to `steps`. A supervector or a voiceprint is a
    series of one step."""

    distance: str
    band: int | None
    z_normalise: bool
    per_step: bool
    steps: int

    def __post_init__(self) -> None:
        if self.distance not in (*WARPED, *LOCKSTEP, *VECTORS):
            raise EarmarkError(
                f"{self.distance!r} is no distance; choose from {', '.join(WARPED + LOCKSTEP)}."
            )

    def _prepared(self, series: Series) -> Series:
        is_wanted = self.z_normalise and self.distance not in VECTORS
        return [z_normalise(one) for one in series] if is_wanted else series

    def _table(self, series: Series) -> np.ndarray:
        if self.distance in VECTORS:
            return unit_rows(np.concatenate(series, dtype=np.float32))
        return np.array(
            [resample(one, self.steps).ravel() for one in self._prepared(series)], float
        )

    def _scaled(self, costs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """With `per_step`, the root of the mean cost: a sum acts as a squared distance."""
        if not self.per_step:
            return costs
        return (costs if self.distance == "dtw-squared" else np.sqrt(costs)) / np.sqrt(lengths)

    def warped_rows(self, series: Series, count: int, threads: int = 1) -> np.ndarray:
        """The first `count` rows of the condensed DTW distances."""
        from earmark.methods.voices.dtw import Warper

        warper = Warper(self.distance == "dtw-squared", self.band, threads)
        lengths = np.array([len(one) for one in series])
        sums = np.concatenate([np.zeros(0), *(lengths[i] + lengths[i + 1 :] for i in range(count))])
        return (
            self._scaled(warper.first_rows(self._prepared(series), count), sums) if count else sums
        )

    def condensed(self, series: Series) -> np.ndarray:
        """Between all pairs, in SciPy's form."""
        if self.distance in WARPED:
            return self.warped_rows(series, len(series))
        table = self._table(series)
        if self.distance in VECTORS:
            return squareform(lockstep(table, table, self.distance), checks=False).astype(float)
        return np.concatenate(
            [
                lockstep(table[i : i + 1], table[i + 1 :], self.distance)[0]
                for i in range(len(table))
            ]
        )

    def between(self, new: Series, known: Series, threads: int = 1) -> np.ndarray:
        """Shape (new, known)."""
        if self.distance not in WARPED:
            return lockstep(self._table(new), self._table(known), self.distance)
        from earmark.methods.voices.dtw import Warper

        warper = Warper(self.distance == "dtw-squared", self.band, threads)
        costs = warper.between(self._prepared(new), self._prepared(known))
        return self._scaled(costs, np.add.outer([len(x) for x in new], [len(x) for x in known]))
