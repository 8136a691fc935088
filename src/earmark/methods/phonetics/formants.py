"""Formants: the resonances of a linear predictor, fitted to the band below a ceiling."""

from __future__ import annotations

from functools import cache

import numpy as np
import scipy.fft

from earmark.methods.frontend.lpc import levinson
from earmark.methods.samples import RATE

CEILING_HZ, ORDER = 5500, 10  # five resonances below 5.5 kHz, as Praat has by default
EDGE_HZ = 50  # a root nearer than this to either end of the band is no resonance
WINDOW, SIZE, COUNT = 640, 1024, 4
BINS = CEILING_HZ * SIZE // RATE + 1
TAPER = np.exp(-48 * np.linspace(-0.4, 0.4, WINDOW) ** 2)  # Praat's Gaussian of 25 ms
EMPHASIS = np.exp(-2 * np.pi * 50 / (2 * CEILING_HZ))  # +6 dB an octave, from 50 Hz


@cache
def _to_correlation() -> np.ndarray:
    """From a power spectrum to its first autocorrelations after pre-emphasis."""
    emphasis = np.abs(1 - EMPHASIS * np.exp(-1j * np.linspace(0, np.pi, BINS))) ** 2
    return scipy.fft.irfft(np.diag(emphasis))[:, : ORDER + 1].copy()


def formants(frames: np.ndarray) -> np.ndarray:
    """Frames of shape (frames, WINDOW) to the first formants in Hz, shape (frames, COUNT).

    The spectrum is cut at the ceiling, which stands in for resampling (Makhoul, 1975).
    """
    power = np.abs(scipy.fft.rfft(frames * TAPER, SIZE)[:, :BINS]) ** 2
    companion = np.eye(ORDER, k=-1)[None].repeat(len(frames), axis=0)
    companion[:, 0] = levinson(power @ _to_correlation())
    hz = np.angle(np.linalg.eigvals(companion)) / np.pi * CEILING_HZ
    return np.sort(np.where(hz > EDGE_HZ, hz, CEILING_HZ))[:, :COUNT]
