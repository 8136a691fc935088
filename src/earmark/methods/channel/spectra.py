"""What the method keeps of a recording: four long-term spectra and a few single values."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
import scipy.fft

from earmark.methods.samples import RATE, Samples, finest_step

WINDOW, HOP = 512, 160
BINS = WINDOW // 2 + 1
HZ = np.arange(BINS) * RATE / WINDOW
BLOCK = 3 * RATE
FLOOR_SHARE = (0.02, 0.27)  # of each frequency's values, from the lowest
QUIET_SHARE = (0.02, 0.2)  # of the frames, from the quietest
LOW_WINDOW, LOW_HOP, LOW_BINS = 2048, 640, 48  # up to 375 Hz, in steps of 7.8 Hz
CHUNK, CHUNK_RANK = 128, 16  # samples; terms that give their bass to single precision
SPEECH_BINS = slice(4, 108, 2)  # that order the frames by level; a telephone holds them too
GATED = 1e-7  # frames with less than this share of the loud ones' power were muted
DEPTH = 1e-8  # the least power, as a share of the mean
DECIBELS = float(10 / np.log(10))
ACTIVE_DB = 15  # blocks further below the loud ones hold no speech
PITCH_FRAMES = 16
PITCH_LAGS = slice(RATE // 400, RATE // 70)
TAPER, LOW_TAPER = (np.hanning(size).astype(np.float32) for size in (WINDOW, LOW_WINDOW))
FULL_SCALE = WINDOW * float(TAPER @ TAPER) / 2  # a frame's energy where the mean square is 1


class Measures(NamedTuple):
    """Of one recording, or of many along a first axis."""

    spectra: np.ndarray  # (2, BINS), in dB: the floor, and the upper half
    quiet: np.ndarray  # (BINS,), in dB: the mean power of the quietest frames
    low: np.ndarray  # (LOW_BINS,), in dB: the floor of the bass, fine enough to show hum
    seconds: np.ndarray  # not counting muted stretches
    level: np.ndarray  # of the loud frames, in dB full scale
    pitch: np.ndarray  # in octaves above 1 Hz
    step: np.ndarray  # of the samples' quantisation, where full scale is 1

    def take(self, rows: np.ndarray) -> Measures:
        return Measures(*(field[rows] for field in self))

    def apply(self, function: Callable[[Measures], np.ndarray]) -> np.ndarray:
        return function(self)


class MeasureTable(Protocol):
    """`Measures` of many recordings, or of so many that their spectra are not all in memory."""

    @property
    def seconds(self) -> np.ndarray: ...
    @property
    def level(self) -> np.ndarray: ...
    @property
    def pitch(self) -> np.ndarray: ...
    @property
    def step(self) -> np.ndarray: ...
    def take(self, rows: np.ndarray) -> MeasureTable: ...
    def apply(self, function: Callable[[Measures], np.ndarray]) -> np.ndarray:
        """`function` gives a row for each recording, which depends on that recording alone."""


def _pitch(power: np.ndarray) -> float:
    """The median over frames of the strongest period, from flattened spectra."""
    correlation = scipy.fft.irfft(power**0.25)[:, PITCH_LAGS]
    lags = np.sort(correlation.argmax(axis=1)) + PITCH_LAGS.start
    return float(np.log2(RATE / lags[len(lags) // 2]))


def _frames(samples: np.ndarray, window: int, hop: int) -> np.ndarray:
    """All but the last, which is padded; at least one."""
    size = max(len(samples), window + 1)
    samples = np.pad(samples, (0, size - len(samples))) if size > len(samples) else samples
    count, stride = -(-(size - window) // hop), samples.itemsize
    return np.ndarray((count, window), samples.dtype, samples, 0, (stride * hop, stride))


def _power(samples: np.ndarray) -> np.ndarray:
    """Shape (frames, BINS)."""
    power = np.abs(scipy.fft.rfft(_frames(samples, WINDOW, HOP) * TAPER))
    return np.square(power, out=power)


@cache
def _bass_factors() -> tuple[np.ndarray, np.ndarray]:
    """The tapered Fourier matrix of the LOW_BINS, with real and imaginary columns in turn. Such
    slow waves span few dimensions on each CHUNK: gives their basis, and the matrix in it."""
    waves = np.exp(-2j * np.pi / LOW_WINDOW * np.outer(range(LOW_WINDOW), range(LOW_BINS)))
    chunks = (LOW_TAPER[:, None] * waves).view(float).reshape(-1, CHUNK, 2 * LOW_BINS)
    basis = np.linalg.eigh((chunks @ chunks.mT).sum(axis=0))[1][:, -CHUNK_RANK:]
    return basis.astype(np.float32), np.vstack(basis.T @ chunks).astype(np.float32)


def _bass_power(samples: np.ndarray) -> np.ndarray:
    """Shape (frames, LOW_BINS). A whole FFT, for so few of its bins, takes four times as long."""
    basis, waves = _bass_factors()
    held = (len(_frames(samples, LOW_WINDOW, LOW_HOP)) - 1) * LOW_HOP + LOW_WINDOW
    chunks = np.zeros(held + CHUNK, np.float32)  # one more, as `_frames` leaves the last out
    chunks[: min(held, len(samples))] = samples[:held]
    terms = (chunks.reshape(-1, CHUNK) @ basis).ravel()
    frames = _frames(terms, len(waves), LOW_HOP // CHUNK * CHUNK_RANK).copy()
    return np.abs((frames @ waves).view(np.complex64)) ** 2


def _ranked_means(power: np.ndarray, least: float, *shares: tuple[float, float]) -> np.ndarray:
    """Each frequency's mean level between two ranks, in dB, shape (shares, bins).

    Each frequency is ranked by itself, so a floor needs no pause across the whole band.
    """
    ranked = np.ascontiguousarray(power.T)
    ranked.sort()
    parts = (ranked[:, int(a * len(power)) : int(b * len(power)) + 1] for a, b in shares)
    return np.array(
        [np.einsum("ij->i", np.log(part + least)) * (DECIBELS / part.shape[1]) for part in parts]
    )


def _block(samples: np.ndarray, step: float) -> Measures:
    samples = (samples - samples.mean()).astype(np.float32, copy=False)
    power = _power(samples)
    energy = power[:, 2:].sum(axis=1)
    order = np.argsort(energy)
    loud = float(energy[order[len(order) * 9 // 10]]) + 1e-25
    least, live = DEPTH * loud / BINS, energy >= min(GATED * loud, energy[order[-1]])
    heard = power if live.all() else power[live]

    by_level = np.argsort(np.einsum("ij->i", np.log(heard[:, SPEECH_BINS] + least)))
    first, last = (int(share * len(heard)) for share in QUIET_SHARE)
    bass = _bass_power(samples)
    bass_energy = bass.sum(axis=1)
    return Measures(
        _ranked_means(heard, least, FLOOR_SHARE, (0.5, 1)),
        DECIBELS * np.log(heard[by_level[first : last + 1]].mean(axis=0) + least),
        _ranked_means(bass[bass_energy >= GATED * bass_energy.max()], least, (0, 0.5))[0],
        np.array(len(samples) / RATE * live.mean()),
        np.array(10 * np.log10(loud / FULL_SCALE)),
        np.array(_pitch(power[order[-3 * PITCH_FRAMES :: 3]])),
        np.array(step),
    )


def stack(measures: list[Measures]) -> Measures:
    return Measures(*(np.array(field, np.float32) for field in zip(*measures, strict=True)))


def measure(samples: Samples) -> Measures:
    """The mean over blocks of about 3 s, so that length changes the noise but not the value."""
    edges = np.linspace(0, len(samples), max(round(len(samples) / BLOCK), 1) + 1).astype(int)
    step = finest_step(samples)
    found = [_block(samples[start:stop], step) for start, stop in pairwise(edges)]
    if len(found) == 1:
        return found[0]
    blocks = stack(found)
    level = np.quantile(blocks.level, 0.9, method="higher")
    active = blocks.level >= level - ACTIVE_DB
    spectra, quiet, low = (
        np.average(field[active], axis=0, weights=blocks.seconds[active])
        for field in (blocks.spectra, blocks.quiet, blocks.low)
    )
    seconds, pitch = blocks.seconds[active].sum(), np.median(blocks.pitch[active])
    return Measures(spectra, quiet, low, seconds, level, pitch, np.array(step))
