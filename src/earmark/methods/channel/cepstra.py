"""A recording's spectra as one vector: the cosine terms of each, on a band that it really holds."""

from __future__ import annotations

from functools import cache

import numpy as np
import scipy.fft
import scipy.linalg

from earmark.methods.channel.spectra import (
    BINS,
    DEPTH,
    FULL_SCALE,
    LOW_BINS,
    LOW_WINDOW,
    TAPER,
    WINDOW,
    Measures,
    MeasureTable,
)

# The first bin of each band: 31 Hz wide in the bass, 188 Hz in the treble, 94 Hz at the top edge.
EDGES = np.r_[0:16, 16:40:2, 40:100:4, 100:232:6, 232:256:3, BINS]
BANDS = len(EDGES) - 1
TELEPHONE = 44  # bands up to 3.3 kHz, which every recording is taken to hold
RESAMPLED = 62  # up to 6.7 kHz, safely below the low-pass of a resampler or of MP3
WIDTHS = np.array([TELEPHONE, 54, RESAMPLED, BANDS])  # that recordings are compared on
SKIRT = 0.93  # a low-pass leaves this share of its band untouched
VOICE_BANDS = slice(8, TELEPHONE)  # the upper spectrum's mean over these is a recording's gain
TERMS = {"floor": 48, "upper": 40, "quiet": 24, "low": 24}  # kept of each spectrum
LEVELS = 3 * BINS + LOW_BINS
EMPTY_DB = 3  # a band this close to the least measurable power holds nothing
ROUNDING_DB = float(10 * np.log10(2.0**-30 / 12 * (TAPER @ TAPER)))  # of 16 bits, in one bin
DITHER_DB = 9  # what dither, and the upper half's being above the mean, add to that


@cache
def _pooling() -> np.ndarray:
    """Shape (BINS, BANDS): the mean of each band."""
    return np.repeat(np.diag(1 / np.diff(EDGES)), np.diff(EDGES), axis=0)


def levels(measures: Measures) -> np.ndarray:
    """All four spectra end to end, in the order of TERMS, shape (recordings, LEVELS)."""
    return np.hstack([*measures.spectra.swapaxes(0, 1), measures.quiet, measures.low])


def bands_held(measures: MeasureTable) -> np.ndarray:
    """The widest of the WIDTHS that each recording fills: TELEPHONE if it was made at 8 kHz."""
    least = measures.level + 10 * np.log10(DEPTH / BINS * FULL_SCALE)
    empty = np.maximum(least + EMPTY_DB, ROUNDING_DB + DITHER_DB)
    upper = measures.apply(lambda part: part.spectra[:, 1] @ _pooling().astype(np.float32))
    top = BANDS - (upper > empty[:, None])[:, ::-1].argmax(axis=1)
    width = np.searchsorted(EDGES[WIDTHS], SKIRT * EDGES[top], "right") - 1
    return np.where(top == BANDS, BANDS, WIDTHS[np.maximum(width, 0)])


def _terms(bands: int) -> dict[str, int]:
    """A narrower band has fewer terms, so that the finest shows the same detail."""
    return {name: n if name == "low" else n * bands // BANDS for name, n in TERMS.items()}


def layout(bands: int) -> tuple[np.ndarray, np.ndarray]:
    """For each term of a vector: its spectrum's name, and its order as if on the whole band."""
    terms = _terms(bands)
    orders = [np.arange(n) * TERMS[name] / n for name, n in terms.items()]
    return np.repeat(list(terms), list(terms.values())), np.concatenate(orders)


@cache
def _cosines(bands: int) -> np.ndarray:
    """Shape (3 BANDS + LOW_BINS, terms)."""
    blocks = []
    for name, count in _terms(bands).items():
        used, held = (LOW_BINS, LOW_BINS) if name == "low" else (bands, BANDS)
        blocks.append(scipy.fft.dct(np.eye(held, used), norm="ortho")[:, :count])
    return scipy.linalg.block_diag(*blocks)


@cache
def transform(bands: int) -> np.ndarray:
    """From `levels` to vectors, shape (LEVELS, terms). The gain makes no difference."""
    pooled = scipy.linalg.block_diag(*[_pooling()] * 3, np.eye(LOW_BINS))
    gain = pooled[:, BANDS:][:, VOICE_BANDS].mean(axis=1, keepdims=True)
    return (pooled - gain) @ _cosines(bands)


def narrowing(bands: int) -> np.ndarray:
    """From vectors on the whole band to vectors on its first `bands`."""
    return _cosines(BANDS).T @ _cosines(bands)


def cepstra(measures: MeasureTable, bands: int) -> np.ndarray:
    """Shape (recordings, terms), in dB."""
    matrix = transform(bands).astype(np.float32)
    return measures.apply(lambda part: (levels(part) @ matrix).astype(float))


def filter_shape(response_db: np.ndarray, bands: int) -> np.ndarray:
    """How a filter with this response at each of the BINS moves a vector."""
    bass = np.interp(np.arange(LOW_BINS) * WINDOW / LOW_WINDOW, np.arange(BINS), response_db)
    return np.concatenate([response_db] * 3 + [bass]) @ transform(bands)
