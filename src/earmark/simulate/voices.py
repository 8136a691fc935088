"""Synthetic voices: a glottal buzz and a hiss, through moving formants."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import signal

from earmark.methods.samples import RATE

# Typical first four formants of seven vowels, in Hz.
VOWELS = np.array(
    [
        [280, 2250, 2900, 3500],
        [400, 1950, 2550, 3500],
        [550, 1750, 2500, 3450],
        [720, 1150, 2450, 3400],
        [580, 880, 2450, 3350],
        [320, 850, 2250, 3300],
        [500, 1400, 2400, 3400],
    ]
)


@dataclass(frozen=True)
class Voice:
    pitch: float
    formants: np.ndarray
    breath: float
    softness: float


def make_voice(rng: np.random.Generator) -> Voice:
    size = rng.uniform(0.88, 1.22)
    return Voice(
        pitch=105 * size**3 * rng.uniform(0.85, 1.25),
        formants=VOWELS * size * rng.normal(1, 0.04, VOWELS.shape),
        breath=rng.uniform(0.02, 0.08),
        softness=rng.uniform(0.7, 0.95),
    )


def _resonate(sound: np.ndarray, centres: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Second-order resonators in series, with unit gain at 0 Hz."""
    radius = np.exp(-np.pi * widths / RATE)
    a1, a2 = -2 * radius * np.cos(2 * np.pi * centres / RATE), radius**2
    zeros = np.zeros_like(a1)
    return signal.sosfilt(np.stack([1 + a1 + a2, zeros, zeros, zeros + 1, a1, a2], axis=1), sound)


def _vowel(rng: np.random.Generator, voice: Voice, vowel_number: int, wobble: float) -> np.ndarray:
    length = int(RATE * rng.uniform(0.09, 0.24))
    first, last = np.exp(rng.normal(0, 0.14, 2))
    pitch = voice.pitch * np.geomspace(first, last, length)
    buzz = -np.diff((np.cumsum(pitch / RATE) % 1) ** 3, prepend=0)
    source = signal.lfilter(
        [1], [1, -voice.softness], buzz + voice.breath * rng.standard_normal(length)
    )
    formants = voice.formants[vowel_number] * rng.normal(1, wobble, 4)
    formants = np.append(formants, formants[-1] + np.array([1000, 2000]))
    vowel = _resonate(source, formants, 70 + 0.07 * formants)
    return vowel * np.hanning(length) ** 0.5 / vowel.std() * rng.uniform(0.4, 1)


def _syllable(rng: np.random.Generator, voice: Voice) -> np.ndarray:
    vowel = _vowel(rng, voice, int(rng.integers(len(VOWELS))), 0.07)
    length = int(RATE * rng.uniform(0.02, 0.1))
    hiss = _resonate(
        rng.standard_normal(length), rng.uniform(2500, 6500, 1), rng.uniform(1500, 4000, 1)
    )
    return np.concatenate([hiss * np.hanning(length) / hiss.std() * rng.uniform(0.02, 0.25), vowel])


def phrase(rng: np.random.Generator, voice: Voice) -> np.ndarray:
    """Always the same two vowels, at a pace of the moment."""
    return np.concatenate([_vowel(rng, voice, 3, 0.025), _vowel(rng, voice, 1, 0.025)])


def speak(rng: np.random.Generator, voice: Voice, seconds: float) -> np.ndarray:
    """Nonsense syllables with a pause now and then."""
    parts: list[np.ndarray] = []
    while sum(map(len, parts)) < seconds * RATE:
        parts.append(_syllable(rng, voice))
        if rng.random() < 0.22:
            parts.append(np.zeros(int(RATE * rng.uniform(0.1, 0.4))))
    return np.concatenate(parts)[: int(seconds * RATE)]
