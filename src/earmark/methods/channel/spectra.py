"""What the method keeps of a recording: two long-term spectra, its length, level and pitch."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.fft

from earmark.methods.frontend.frames import frame_blocks
from earmark.methods.samples import RATE, Samples

WINDOW, HOP = 512, 160
BINS = WINDOW // 2 + 1
HZ = np.arange(BINS) * RATE / WINDOW
BLOCK = 3 * RATE
FLOOR_SHARE = (0.02, 0.27)  # of each frequency's values, from the lowest
GATED = 1e-7  # frames with less than this share of the loud ones' power were muted
DEPTH = 1e-8  # the least power, as a share of the mean
DECIBELS = float(10 / np.log(10))
ACTIVE_DB = 15
PITCH_FRAMES = 16
PITCH_LAGS = slice(RATE // 400, RATE // 70)
TAPER = np.hanning(WINDOW).astype(np.float32)


class Measures(NamedTuple):
    """Of one recording, or of many along a first axis."""

    spectra: np.ndarray  # (2, BINS), in dB: the floor, and the upper half
    seconds: np.ndarray  # not counting muted stretches
    level: np.ndarray  # of the loud frames, in dB full scale
    pitch: np.ndarray  # in octaves above 1 Hz

    def take(self, rows: np.ndarray) -> Measures:
        return Measures(*(field[rows] for field in self))


def _pitch(power: np.ndarray) -> float:
    """The median over frames of the strongest period, from flattened spectra."""
    correlation = scipy.fft.irfft(power**0.25)[:, PITCH_LAGS]
    lags = np.sort(correlation.argmax(axis=1)) + PITCH_LAGS.start
    return float(np.log2(RATE / lags[len(lags) // 2]))


def _block(samples: np.ndarray) -> Measures:
    """Each frequency is ranked by itself, so the floor needs no pause across the whole band."""
    (frames,) = frame_blocks(samples - samples.mean(), WINDOW, HOP)
    power = np.abs(scipy.fft.rfft(frames[: max(len(frames) - 1, 1)] * TAPER))
    power *= power
    energy = power[:, 2:].sum(axis=1)
    order = np.argsort(energy)
    loud = float(energy[order[len(order) * 9 // 10]]) + 1e-25
    live = energy >= min(GATED * loud, energy[order[-1]])
    ranked = np.ascontiguousarray((power if live.all() else power[live]).T)
    ranked.sort()
    ranked += np.float32(DEPTH * loud / BINS)
    count = ranked.shape[1]
    first, last = (int(share * count) for share in FLOOR_SHARE)
    views = ranked[:, first : last + 1], ranked[:, count // 2 :]
    return Measures(
        np.array([np.einsum("ij->i", np.log(view)) * (DECIBELS / view.shape[1]) for view in views]),
        np.array(len(samples) / RATE * live.mean()),
        np.array(10 * np.log10(2 * loud / WINDOW / (TAPER @ TAPER))),
        np.array(_pitch(power[order[-3 * PITCH_FRAMES :: 3]])),
    )


def stack(measures: list[Measures]) -> Measures:
    return Measures(*(np.array(field, np.float32) for field in zip(*measures, strict=True)))


def measure(samples: Samples) -> Measures:
    """The mean over blocks of about 3 s, so that length changes the noise but not the value."""
    edges = np.linspace(0, len(samples), max(round(len(samples) / BLOCK), 1) + 1).astype(int)
    found = [_block(samples[start:stop]) for start, stop in pairwise(edges)]
    if len(found) == 1:
        return found[0]
    blocks = stack(found)
    level = np.quantile(blocks.level, 0.9, method="higher")
    active = blocks.level >= level - ACTIVE_DB
    return Measures(
        np.average(blocks.spectra[active], axis=0, weights=blocks.seconds[active]),
        blocks.seconds[active].sum(),
        level,
        np.median(blocks.pitch[active]),
    )
