"""A recording's voiceprint: three views of the voice, each a unit vector.

The first two, a network's embedding and the discriminant axes of a supervector, are trained to
tell people apart whatever the phone. The third is the rest of the supervector, from which a
case's own recordings can show what differs between its people.
"""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.fft

from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.frontend.mfcc import delta
from earmark.methods.models import gmm
from earmark.methods.phonetics.profile import TERMS, measure_profile
from earmark.methods.samples import RATE, Samples
from earmark.methods.speakers import background, bands
from earmark.methods.speakers.network import embed

EMBEDDING, DISCRIMINANTS = 128, 128
IDENTITY = EMBEDDING + DISCRIMINANTS  # the columns of the first two views
CEPSTRA, DELTAS, COMPONENTS = 26, 14, 48
SIZE = IDENTITY + COMPONENTS * (CEPSTRA + DELTAS)
RELEVANCE = 4
TELEPHONE_WEIGHT = 0.5  # of a second hearing, which brings a voice nearer its telephone self
MOVING = 6  # cepstra
BLOCK = 12 * RATE  # the phone's colour is taken afresh about this often


class Voiceprints(NamedTuple):
    """Of one recording, or of many along a first axis. All is zero where there is no speech."""

    vectors: np.ndarray  # (SIZE,), in half precision
    seconds: np.ndarray  # of speech
    profiles: np.ndarray  # the phonetic `TERMS`

    def take(self, rows: np.ndarray) -> Voiceprints:
        return Voiceprints(*(field[rows] for field in self))


class Stretch(NamedTuple):
    """What is measured of a few seconds of sound."""

    embedding: np.ndarray
    narrow: np.ndarray  # the embedding as by telephone
    movement: np.ndarray  # how far the first cepstra vary, and how fast
    counts: np.ndarray  # with `offsets`, the statistics under the background mixture
    offsets: np.ndarray
    profile: np.ndarray


@cache
def _cosines() -> np.ndarray:
    return scipy.fft.dct(np.eye(bands.BANDS, dtype=np.float32), norm="ortho")[:, :CEPSTRA].copy()


def cepstra(heard: np.ndarray) -> np.ndarray:
    """Less their mean, and with the first ones' deltas."""
    static = (heard - heard.mean(axis=0)) @ _cosines()
    return np.hstack([static, delta(static[:, :DELTAS], 2)])


def mixture_of(weights: background.Weights) -> gmm.Mixture:
    return gmm.Mixture(weights["weights"], weights["means"], weights["variances"])


@cache
def _shipped_mixture() -> gmm.Mixture:
    return mixture_of(background.weights())


def listen(samples: np.ndarray, weights: background.Weights, mixture: gmm.Mixture) -> Stretch:
    mel = bands.power_spectra(samples) @ bands.filterbank()
    heard = bands.without_colour(mel[bands.is_speech(bands.levels(mel))])
    frames = cepstra(heard)
    movement = frames[:, np.r_[:MOVING, CEPSTRA : CEPSTRA + MOVING]].std(axis=0)
    counts, offsets = gmm.statistics(mixture, [frames])
    embedding, narrow = unit_rows(embed(weights, np.array([heard, bands.by_telephone(heard)])))
    return Stretch(embedding, narrow, movement, counts, offsets, measure_profile(samples))


def speech_cues(stretch: Stretch) -> np.ndarray:
    """What the detector of speech weighs: which of the sounds of speech occur, how the sound and
    its pitch move, and what the network makes of it."""
    shares = stretch.counts / stretch.counts.sum()
    logs = np.log1p(np.r_[stretch.movement, stretch.profile.clip(0)])
    return np.r_[np.sqrt(shares), -shares @ np.log(shares + 1e-9), logs, stretch.embedding]


def supervector(mixture: gmm.Mixture, counts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return gmm.supervectors(mixture.weights, counts[None], offsets[None], RELEVANCE)[0]


def views(weights: background.Weights, embedding: np.ndarray, adapted: np.ndarray) -> np.ndarray:
    """`adapted` is a supervector. Its `nuisance` axes, along which one voice varies most between
    phones, places and words, are damped."""
    adapted = adapted - weights["mean supervector"]
    damped = adapted - weights["nuisance"] @ (adapted @ weights["nuisance"])
    parts = embedding, adapted @ weights["discriminants"], damped
    return np.concatenate([unit_rows(part) for part in parts])


def take_voiceprint(samples: Samples, weights: background.Weights | None = None) -> Voiceprints:
    """From those blocks of the recording that hold speech."""
    mixture = mixture_of(weights) if weights else _shipped_mixture()
    weights = weights or background.weights()
    detector = weights["detector"]
    edges = np.linspace(0, len(samples), max(round(len(samples) / BLOCK), 1) + 1).astype(int)
    sums: list[np.ndarray] = []
    for start, stop in pairwise(edges):
        one = listen(samples[start:stop], weights, mixture)
        if one.profile.any() and speech_cues(one) @ detector[:-1] + detector[-1] > 0:
            frames, embedding = one.counts.sum(), one.embedding + TELEPHONE_WEIGHT * one.narrow
            parts = [one.counts, one.offsets, frames * embedding, frames * one.profile]
            sums = [a + b for a, b in zip(sums, parts, strict=True)] if sums else parts
    if not sums:
        return Voiceprints(np.zeros(SIZE, np.float16), np.zeros(()), np.zeros(len(TERMS)))
    counts, offsets, embedding, profile = sums
    vector = views(weights, embedding, supervector(mixture, counts, offsets))
    frames = counts.sum()
    return Voiceprints(vector.astype(np.float16), frames * bands.HOP / RATE, profile / frames)


def stack(voiceprints: list[Voiceprints]) -> Voiceprints:
    return Voiceprints(*map(np.array, zip(*voiceprints, strict=True)))
