"""Spectra as vectors, and what is known beforehand of how voices and phones move them."""

from __future__ import annotations

import numpy as np
import scipy.fft

from earmark.methods.channel.spectra import BINS, DEPTH, TAPER, WINDOW, Measures

ORDERS = 128  # cosine terms kept of each of the two spectra
SIZE = 2 * ORDERS
TELEPHONE = 108  # bins up to 3.4 kHz
ORDER = np.arange(ORDERS)
FLOOR, UPPER = slice(0, ORDERS), slice(ORDERS, SIZE)


def live_band(measures: Measures) -> int:
    """The bins that hold sound in nearly all recordings: about half, if many were made at 8 kHz.

    On that common band, a phone's narrow and wide recordings can still be found together.
    """
    empty = measures.level + 10 * np.log10(DEPTH / BINS * WINDOW * (TAPER @ TAPER) / 2)
    live = (measures.spectra[:, 1] > empty[:, None] + 3).mean(axis=0) > 0.9
    top = int(np.flatnonzero(live).max(initial=0)) + 1
    return BINS if top > 0.9 * BINS else max(int(0.94 * top), TELEPHONE)


def cepstra(spectra: np.ndarray, band: int) -> np.ndarray:
    """Shape (recordings, SIZE). The gain of a recording makes no difference."""
    filled = spectra.astype(np.float32)
    filled[..., band:] = filled[..., band - 8 : band].mean(axis=-1, keepdims=True)
    filled -= filled[:, 1:].mean(axis=-1, keepdims=True)
    return scipy.fft.dct(filled, norm="ortho")[..., :ORDERS].reshape(len(filled), SIZE)


def voice_spread(least: float = 1.2) -> np.ndarray:
    """How far words, voice and room move each term of the floor: broad shapes move most."""
    return np.where(ORDER, np.hypot(22 / np.maximum(ORDER, 1) ** 0.75, least), 100)


def _phone_spread() -> np.ndarray:
    return np.where(ORDER, np.hypot(40 / (1 + (ORDER / 5) ** 1.5), 0.4), 20)


# Covariances. Voices move the upper half more than the floor; a phone's response moves both
# alike, and its own noise the floor alone.
WITHIN_PRIOR = np.kron([[1, 1], [1, 2]], np.diag(voice_spread() ** 2))
BETWEEN_PRIOR = np.kron([[1.2, 1], [1, 1]], np.diag(_phone_spread() ** 2))
