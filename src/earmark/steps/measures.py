"""Read the channel method's measures from the shards."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from earmark.files.bundle import Shards
from earmark.methods.channel.method import Corpus
from earmark.methods.channel.spectra import Measures, MeasureTable

MOST_IN_MEMORY = 100_000  # recordings, at 3.3 kB each


class OnDisk:
    """A `MeasureTable` that holds the single values, and reads spectra a shard at a time."""

    def __init__(self, shards: Shards, rows: np.ndarray, single: np.ndarray) -> None:
        self._shards, self._rows, self._single = shards, rows, single
        self.seconds, self.level, self.pitch, self.step = single

    @classmethod
    def of(cls, shards: Shards) -> OnDisk:
        single = [shards.gather(name) for name in ("seconds", "level", "pitch", "step")]
        return cls(shards, np.arange(len(shards)), np.array(single))

    def take(self, rows: np.ndarray) -> OnDisk:
        return OnDisk(self._shards, self._rows[rows], self._single[:, rows])

    def apply(self, function: Callable[[Measures], np.ndarray]) -> np.ndarray:
        return self._shards.apply(
            lambda *fields: function(Measures(*fields)), Measures._fields, self._rows
        )


def read_measures(shards: Shards) -> Measures:
    return Measures(*map(shards.gather, Measures._fields))


def read_corpus(paths: Sequence[Path]) -> tuple[Shards, MeasureTable, Corpus]:
    shards = Shards(paths)
    measures = read_measures(shards) if len(shards) <= MOST_IN_MEMORY else OnDisk.of(shards)
    return shards, measures, Corpus(measures, mixed=shards.gather("mixed"))
