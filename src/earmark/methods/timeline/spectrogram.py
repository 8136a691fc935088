"""A small spectrogram of a recording of any length."""

from __future__ import annotations

import numpy as np
import scipy.fft

from earmark.methods.channel.spectra import DECIBELS, TAPER, WINDOW
from earmark.methods.samples import Samples

COLUMNS, ROWS = 1000, 128
MOST_FRAMES = 16  # whose power is averaged in a column
RANGE_DB = 70


def spectrogram(samples: Samples) -> np.ndarray:
    """Shape (ROWS, COLUMNS), the bass last: 255 is the loudest, and 0 is RANGE_DB below it."""
    count = int(np.clip(len(samples) // (COLUMNS * WINDOW), 1, MOST_FRAMES))
    starts = np.linspace(0, len(samples) - count * WINDOW, COLUMNS).astype(int)
    power = np.empty((COLUMNS, ROWS))
    for column, start in enumerate(starts):
        frames = samples[start : start + count * WINDOW].reshape(count, WINDOW)
        bins = np.abs(scipy.fft.rfft(frames * TAPER)[:, 1:]) ** 2
        power[column] = bins.reshape(count, ROWS, -1).mean(axis=(0, 2))
    levels = DECIBELS * np.log(power.T[::-1] + 1e-20)
    shades = 1 + (levels - np.quantile(levels, 0.999)) / RANGE_DB
    return (255 * shades.clip(0, 1)).astype(np.uint8)
