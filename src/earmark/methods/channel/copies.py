"""Recordings that are the same audio, whatever their format or gain. They count once."""

from __future__ import annotations

import numpy as np

from earmark.methods.channel.spectra import Measures

NEIGHBOURS = 48
SAME_DB = 0.45  # root-mean-square difference of two 3 s copies' upper spectra, at most
SPEECH_BAND = slice(10, 105)


def originals(measures: Measures) -> np.ndarray:
    """For each recording, the row that stands for it: its own, or that of a copy."""
    shape = measures.spectra[:, 1, SPEECH_BAND]
    shape = shape - shape.mean(axis=1, keepdims=True)
    # Long recordings of one voice and phone come close without being copies.
    bar = SAME_DB**2 * shape.shape[1] * 3 / np.maximum(measures.seconds, 3)
    order = np.argsort(shape[:, : shape.shape[1] // 2].sum(axis=1), kind="stable")
    shape, bar, seconds = shape[order], bar[order], measures.seconds[order]
    first = np.arange(len(order))
    for lag in range(1, min(NEIGHBOURS, len(order) - 1) + 1):
        gap = shape[lag:] - shape[:-lag]
        same = (np.vecdot(gap, gap) < bar[lag:]) & (np.abs(seconds[lag:] - seconds[:-lag]) < 0.2)
        first[lag:][same] = np.flatnonzero(same)
    while not np.array_equal(first[first], first):
        first = first[first]
    # The earliest row stands for its copies, so that adding one seldom changes the others' order.
    earliest = np.full(len(order), len(order))
    np.minimum.at(earliest, first, order)
    return earliest[first][np.argsort(order)]
