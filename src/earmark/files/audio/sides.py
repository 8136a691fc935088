"""The channels of a file, kept apart if they hold different sounds, as the sides of a call do."""

from __future__ import annotations

import numpy as np

from earmark.files.audio.store import IN_MEMORY_BYTES, Store
from earmark.methods.samples import Samples

MOST_SIDES = 8  # a file with more channels is only mixed
FRAME_SECONDS = 0.05
ONE_SOUND = 0.6  # the least correlation of two channels' loudness, if they heard the same
EMPTY = 1e-4  # a channel with less than this share of the strongest one's power


class Sides:
    """Ordinary stereo rises and falls as one, whatever its microphones, panning or delay. It is
    never stored: channels are kept only from the block in which they part ways."""

    def __init__(self, channels: int) -> None:
        self._moments = np.zeros((channels + 1, channels + 1))  # of 1 and each channel's loudness
        self._stores: list[Store] = []

    def append(self, block: np.ndarray, rate: int, earlier: Samples) -> None:
        """`block` has shape (samples, channels). `earlier` is the mix of all before it."""
        size, channels = int(FRAME_SECONDS * rate), len(self._moments) - 1
        if block.shape[1] == channels:
            frames = block[: len(block) // size * size].T.reshape(channels, -1, size)
            loudness = np.vstack([np.ones(frames.shape[1]), [x.std(axis=1) for x in frames]])
            self._moments += loudness @ loudness.T
        if not self._stores and self._differ(range(channels)):
            self._stores = [Store(IN_MEMORY_BYTES // 8) for _ in range(channels)]
            for store in self._stores:
                store.copy(earlier)
        for number, store in enumerate(self._stores):
            store.write(block[:, number % block.shape[1]], rate)

    def _differ(self, channels: range | list[int]) -> bool:
        means = self._moments[0, 1:] / max(self._moments[0, 0], 1)
        scatter = (self._moments[1:, 1:] - np.outer(means, self._moments[0, 1:]))[channels]
        scatter = scatter[:, channels]
        spreads = np.sqrt(np.maximum(np.diag(scatter), 0))
        return bool((scatter <= ONE_SOUND * np.outer(spreads, spreads)).any() and spreads.any())

    def finish(self) -> dict[int, Store]:
        """The channels that hold anything, by their number from 1; none if they are one sound."""
        power = np.diag(self._moments)[1:]
        live = np.flatnonzero(power > EMPTY * power.max()).tolist()
        if not self._stores or len(live) < 2 or not self._differ(live):
            return {}
        for store in self._stores:
            store.flush()
        return {number + 1: self._stores[number] for number in live}
