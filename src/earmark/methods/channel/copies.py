"""Recordings that are the same audio, whatever their format or gain. They count once."""

from __future__ import annotations

import numpy as np

from earmark.methods.channel.spectra import MeasureTable

NEIGHBOURS = 48
BLOCK = 1024  # rows that stay in the processor's cache
SAME_DB = 0.45  # root-mean-square difference of two 3 s copies' upper spectra, at most
SPEECH_BAND = slice(10, 105)


def originals(measures: MeasureTable) -> np.ndarray:
    """For each recording, the row that stands for it: its own, or that of a copy."""
    shape = measures.apply(lambda part: part.spectra[:, 1, SPEECH_BAND])
    shape = shape - shape.mean(axis=1, keepdims=True)
    # Long recordings of one voice and phone come close without being copies.
    bar = SAME_DB**2 * shape.shape[1] * 3 / np.maximum(measures.seconds, 3)
    order = np.argsort(shape[:, : shape.shape[1] // 2].sum(axis=1), kind="stable")
    shape, bar, seconds = shape[order], bar[order], measures.seconds[order]
    first = np.arange(len(order))
    for start in range(0, len(order), BLOCK):
        stop = min(start + BLOCK, len(order))
        for lag in range(1, min(NEIGHBOURS + 1, stop)):
            own, earlier = slice(max(start, lag), stop), slice(max(start - lag, 0), stop - lag)
            gap = shape[own] - shape[earlier]
            same = (np.vecdot(gap, gap) < bar[own]) & (abs(seconds[own] - seconds[earlier]) < 0.2)
            first[own][same] = earlier.start + np.flatnonzero(same)
    while not np.array_equal(first[first], first):
        first = first[first]
    # The earliest row stands for its copies, so that adding one seldom changes the others' order.
    earliest = np.full(len(order), len(order))
    np.minimum.at(earliest, first, order)
    return earliest[first][np.argsort(order)]
