"""A recording's phonetic profile, and what each of its measures means."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from earmark.methods.phonetics import pitch
from earmark.methods.phonetics.formants import formants
from earmark.methods.samples import RATE

PHONETIC = "phonetic"  # the name of the table of profiles
LEAST_VOICED = 5  # frames
FORMANT_FRAMES = 24, 120  # the least and the most; else a quarter of the voiced ones
DIP_DB = 2  # between two syllables
PAUSE = 0.3  # seconds; the rate of speaking leaves out longer silences
STEP = pitch.HOP / RATE


class Term(NamedTuple):
    name: str
    unit: str
    digits: int  # decimals that are worth showing
    low: str  # how a voice sounds at each end
    high: str
    meaning: str


TERMS = (
    Term(
        "pitch", "Hz", 0, "a low pitch", "a high pitch",
        "How high the voice is: the median number of vibrations of the vocal folds in a second "
        "(hertz, Hz). Most men lie between 85 and 155 Hz, most women between 165 and 255 Hz.",
    ),
    Term(
        "pitch range", "semitones", 1, "a level tone", "a lively tone",
        "How far the voice rises and falls, leaving out the highest and the lowest tenth. "
        "A semitone is the step from one piano key to the next.",
    ),
    Term(
        "first formant", "Hz", -1, "closed vowels", "open vowels",
        "A formant is a resonance of the throat and mouth. The first rises as the mouth opens.",
    ),
    Term(
        "second formant", "Hz", -1, "dark vowels", "bright vowels",
        "A formant is a resonance of the throat and mouth. The second rises as the tongue moves "
        "forward.",
    ),
    Term(
        "third formant", "Hz", -1, "a deep resonance", "a light resonance",
        "A formant is a resonance of the throat and mouth. The third is lower in a person with a "
        "longer throat, and depends little on the words.",
    ),
    Term(
        "fourth formant", "Hz", -1, "a dull ring", "a sharp ring",
        "A formant is a resonance of the throat and mouth. The fourth follows the shape of the "
        "voice box, and is lost on a telephone line.",
    ),
    Term(
        "speaking rate", "syllables a second", 1, "slow speech", "fast speech",
        "How fast the person talks, counted from the peaks of loudness, without the pauses.",
    ),
    Term(
        "clarity", "dB", 1, "a husky sound", "a clear sound",
        "The harmonics-to-noise ratio: how far the voice's tone stands above its breath and "
        "roughness, in decibels (dB). Background noise lowers it too.",
    ),
    Term(
        "pitch unsteadiness", "percent", 1, "a steady voice", "an unsteady voice",
        "How much the pitch wavers about its course from one hundredth of a second or so to the "
        "next.",
    ),
    Term(
        "voiced share", "percent", 0, "little voicing", "much voicing",
        "The part of the speaking time in which the vocal folds vibrate.",
    ),
)  # fmt: skip


def rounded(profiles: np.ndarray) -> np.ndarray:
    """Shape (recordings, terms), to the digits that are shown, so that rules get plain numbers."""
    columns = zip(profiles.T.astype(float), TERMS, strict=True)
    return np.column_stack([values.round(term.digits) for values, term in columns])


def count_syllables(track: pitch.Track) -> int:
    """Voiced peaks of loudness between dips (after de Jong and Wempe, 2009)."""
    power = 10 ** (track.level / 10)
    level = np.convolve(np.concatenate([power[:1], power, power[-1:]]), [1, 2, 1], "valid")
    count, is_rising, extreme, is_voiced = 0, True, -np.inf, False
    for value, hz in zip((10 * np.log10(level)).tolist(), track.hz.tolist(), strict=True):
        if (value > extreme) == is_rising:
            extreme, is_voiced = value, hz > 0
        elif abs(value - extreme) > DIP_DB:
            count += is_rising and is_voiced
            is_rising, extreme, is_voiced = not is_rising, value, hz > 0
    return count + (is_rising and is_voiced)


def _unsteadiness(hz: np.ndarray) -> float:
    """The median distance of a frame's pitch from the mean of its two neighbours', in percent."""
    before, at, after = hz[:-2], hz[1:-1], hz[2:]
    run = before * at * after > 0
    return (
        100 * float(np.median(np.abs((before + after)[run] / 2 / at[run] - 1))) if run.any() else 0
    )


def measure_profile(samples: np.ndarray) -> np.ndarray:
    """The values of `TERMS`; all zero if there is no voicing to measure."""
    track = pitch.track_pitch(samples)
    voiced = np.flatnonzero(track.hz)
    if len(voiced) < LEAST_VOICED:
        return np.zeros(len(TERMS), np.float32)
    ranks = np.array([0.1, 0.5, 0.9]) * (len(voiced) - 1)
    low, middle, high = np.interp(ranks, np.arange(len(voiced)), np.sort(track.hz[voiced]))
    count = min(len(voiced), max(len(voiced) // 4, FORMANT_FRAMES[0]), FORMANT_FRAMES[1])
    starts = voiced[(2 * np.arange(count) + 1) * len(voiced) // (2 * count)] * pitch.HOP
    frames = samples.take(starts[:, None] + np.arange(pitch.WINDOW), mode="clip")
    speaking = np.minimum(np.diff(voiced) * STEP, PAUSE).sum() + STEP
    periodic = np.minimum(track.periodic[voiced], 0.9999)
    values = [
        middle,
        12 * np.log2(high / low),
        *np.median(formants(frames), axis=0),
        count_syllables(track) / speaking,
        np.mean(10 * np.log10(periodic / (1 - periodic))),
        _unsteadiness(track.hz),
        100 * len(voiced) * STEP / speaking,
    ]
    return np.array(values, np.float32)
