"""What the speaker network hears: mel bands of the speech frames, less the phone's colour."""

from __future__ import annotations

from functools import cache

import numpy as np
import scipy.fft

from earmark.methods.frontend.frames import frame_blocks
from earmark.methods.samples import RATE

WINDOW, HOP, BANDS = 512, 240, 64
HZ = np.fft.rfftfreq(WINDOW, 1 / RATE)
LOWEST_HZ, HIGHEST_HZ = 50, 7600
TELEPHONE_HZ = (200, 3400)  # the band that every phone passes
CUT_OFF_HZ, HISS_SECONDS = 3600, 4
SMOOTHING_HZ = 60  # the colour is no finer than this, so that harmonics stay
DEPTH = 0.003  # the least power in a band, as a share of its usual one
SILENCE = 1e-9  # the least power, as a share of the mean
SPEECH_RANGE_DB = 30
ABOVE_FLOOR = 0.25  # speech begins this far up the way from the floor to the loud frames
TAPER = np.hanning(WINDOW).astype(np.float32)


@cache
def _edges() -> np.ndarray:
    """Band `i` rises from edge `i`, peaks at the next and ends at the one after, in Hz."""
    return np.geomspace(700 + LOWEST_HZ, 700 + HIGHEST_HZ, BANDS + 2) - 700


def centres() -> np.ndarray:
    return _edges()[1:-1]


@cache
def filterbank() -> np.ndarray:
    """Shape (bins, bands). Each band is a weighted mean of its bins."""
    bank = np.array([np.interp(HZ, _edges()[i : i + 3], [0, 1, 0]) for i in range(BANDS)]).T
    return np.ascontiguousarray(bank / bank.sum(axis=0), np.float32)


@cache
def _smoother() -> np.ndarray:
    weights = np.exp(-0.5 * (np.subtract.outer(centres(), centres()) / SMOOTHING_HZ) ** 2)
    return (weights / weights.sum(axis=0)).astype(np.float32)


def power_spectra(samples: np.ndarray) -> np.ndarray:
    """Shape (frames, bins), with a mean of 1 unless all is silence."""
    blocks = frame_blocks(samples - samples.mean(), WINDOW, HOP)
    power = np.concatenate([np.abs(scipy.fft.rfft(frames * TAPER)) for frames in blocks]) ** 2
    return power / (power.mean() + np.float32(1e-30)) + np.float32(SILENCE)


def levels(mel: np.ndarray) -> np.ndarray:
    """Each frame's mean level over the telephone band, in dB: (..., frames, bands) to
    (..., frames). A phone's colour only adds a constant to it."""
    first, last = np.searchsorted(centres(), TELEPHONE_HZ)
    return 10 * np.log10(mel[..., first:last]).mean(axis=-1)


def is_speech(level: np.ndarray) -> np.ndarray:
    """True for the frames that stand above the floor; never all False."""
    floor, loud = np.sort(level)[[len(level) // 10, len(level) * 19 // 20]]
    return level >= max(floor + ABOVE_FLOOR * (loud - floor), loud - SPEECH_RANGE_DB)


def without_colour(mel: np.ndarray) -> np.ndarray:
    """Log powers relative to each band's usual one, shape (..., frames, bands).

    The usual power is the mean of fourth roots: noise moves it less than a mean of logs.
    """
    usual = 4 * np.log(np.sqrt(np.sqrt(mel)).mean(axis=-2, keepdims=True)) @ _smoother()
    return np.log(mel * np.exp(-usual) + np.float32(DEPTH))


@cache
def _hiss() -> np.ndarray:
    """How the network hears steady noise. NumPy keeps this generator's numbers for good."""
    noise = np.random.RandomState(0).standard_normal(HISS_SECONDS * RATE).astype(np.float32)
    return without_colour(power_spectra(noise) @ filterbank())


def by_telephone(heard: np.ndarray) -> np.ndarray:
    """As if the bands that a telephone cuts off held only noise. Shape (frames, bands)."""
    return np.where(centres() > CUT_OFF_HZ, np.resize(_hiss(), heard.shape), heard)
