"""Pitch and harmonicity by the autocorrelation method of Boersma (1993)."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy.fft

from earmark.methods.frontend.frames import frame_blocks
from earmark.methods.samples import RATE

FLOOR_HZ, CEILING_HZ = 75, 600
WINDOW = 3 * RATE // FLOOR_HZ  # three of the longest periods
HOP, SIZE = 240, 864  # the FFT has room for a window and the longest lag
LAGS = np.arange(RATE // CEILING_HZ, RATE // FLOOR_HZ + 1)
VOICING = 0.5  # the least autocorrelation of a voiced frame
SILENCE_DB = 28  # frames this far below the loud ones are not voiced
OCTAVE_COST = 0.02  # a period fits at each of its multiples: prefer the shortest
STRAY_COST = 0.25  # for each octave from the pitch of the frames around
AROUND = 5  # voiced frames on each side
TAPER = np.hanning(WINDOW).astype(np.float32)


class Track(NamedTuple):
    """A value for each frame."""

    hz: np.ndarray  # 0 where there is no voicing
    periodic: np.ndarray  # the share of the power that repeats at that pitch
    level: np.ndarray  # in dB


def _autocorrelation(frames: np.ndarray) -> np.ndarray:
    """Relative to lag 0, up to one lag past the longest period."""
    correlation = scipy.fft.irfft(np.abs(scipy.fft.rfft(frames, SIZE)) ** 2)[..., : LAGS[-1] + 2]
    return correlation / (correlation[..., :1] + np.float32(1e-30))


@cache
def _taper_correlation() -> np.ndarray:
    return _autocorrelation(TAPER)


def _peaks(correlation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parabola through each of `LAGS` and its neighbours: its top's lag and height. The
    height is -1 where there is no peak."""
    before, at, after = (correlation[:, LAGS[0] + i : LAGS[-1] + i + 1] for i in (-1, 0, 1))
    lags, heights = np.tile(LAGS.astype(np.float32), (len(at), 1)), np.full(at.shape, -1, at.dtype)
    peaks = np.nonzero((at > before) & (at >= after))
    before, at, after = before[peaks], at[peaks], after[peaks]
    shift = (after - before) / np.maximum(2 * (2 * at - before - after), 1e-9)
    lags[peaks] += shift
    heights[peaks] = at + shift * (after - before) / 4
    return lags, heights


def _running_median(values: np.ndarray) -> np.ndarray:
    around = np.arange(len(values))[:, None] + np.arange(-AROUND, AROUND + 1)
    return np.sort(values[np.clip(around, 0, len(values) - 1)])[:, AROUND]


def track_pitch(samples: np.ndarray) -> Track:
    """Where Praat searches for the best path, each frame here leans to the median of its
    neighbours, which mends the same octave jumps without a loop over frames."""
    frames = np.concatenate(list(frame_blocks(samples, WINDOW, HOP)))
    frames = (frames - frames.mean(axis=1, keepdims=True)) * TAPER
    level = 10 * np.log10(np.vecdot(frames, frames) + np.float32(1e-20))
    loud = np.flatnonzero(level > np.sort(level)[len(level) * 49 // 50] - SILENCE_DB)
    lags, heights = _peaks(_autocorrelation(frames[loud]) / _taper_correlation())
    octaves = np.log2(lags)
    strengths = np.minimum(heights, 1) - OCTAVE_COST * octaves
    rows = np.flatnonzero(heights.max(axis=1) > VOICING)
    usual = _running_median(octaves[rows, strengths[rows].argmax(axis=1)])
    best = (strengths[rows] - STRAY_COST * np.abs(octaves[rows] - usual[:, None])).argmax(axis=1)
    hz, periodic = np.zeros((2, len(frames)))
    periodic[loud[rows]] = heights[rows, best]
    hz[loud[rows]] = RATE / lags[rows, best]
    return Track(hz * (periodic > VOICING), periodic, level)
