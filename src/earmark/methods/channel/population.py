"""Whether a recording is like those that a calibration was made from.

The calibration's recordings are one population, and recordings at large, as the method's priors
describe them, are another. Each is a Student's t over the broad shapes of two spectra.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.fft
import scipy.linalg

from earmark.methods.channel.cepstra import BANDS, EDGES, cepstra, layout
from earmark.methods.channel.scorer import (
    FREEDOM,
    NARROWER,
    PRIOR_RECORDINGS,
    Components,
    shortfalls,
    usual_depths,
)
from earmark.methods.channel.spectra import HZ, Measures
from earmark.methods.channel.weights import shipped

SPECTRA, ORDERS = ("floor", "upper"), 32  # what calibrations of every format describe
FARTHEST = 3.5  # times the mean squared distance that the population expects
PER_PHONE = 48  # further recordings of one phone tell no more of the population
VOICE_HZ, TREBLE_HZ = (300, 3300), (4600, 7000)
DULLEST = 4.5  # standard deviations by which the floor's treble may lie under the population's
OTHER_SOUND = "a spectrum of another kind"


def broad_terms(bands: int) -> np.ndarray:
    """Which terms of a vector describe a population."""
    names, orders = layout(bands)
    return np.isin(names, SPECTRA) & (orders < ORDERS)


def at_large(bands: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of the `broad_terms` among recordings of any kind."""
    priors, kept = shipped().priors.on(bands), broad_terms(bands)
    return priors.mean[kept], (priors.chain + priors.session + priors.clip)[kept][:, kept]


def allowance(bands: int, recordings: int, phones: int, prior: int) -> float:
    """By how much a log density that is fitted to so many recordings falls short on others: half
    its number of parameters for each recording (Akaike). Its prior counts for `prior` more."""
    size = int(broad_terms(bands).sum())
    return size * (size + 3) / 4 / (min(recordings, PER_PHONE * phones) + prior)


def _treble_weights() -> np.ndarray:
    """From the `broad_terms` of the whole band to the floor's treble, less its voice band."""
    starts = HZ[EDGES[:-1]]
    treble, voice = ((low <= starts) & (starts < high) for low, high in (TREBLE_HZ, VOICE_HZ))
    weights = scipy.fft.dct(treble / treble.sum() - voice / voice.sum(), norm="ortho")
    return np.r_[weights[:ORDERS], np.zeros(ORDERS)]


def _log_density(
    vectors: np.ndarray, mean: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Student's t up to a constant, and the squared Mahalanobis distance that it rests on."""
    root = np.linalg.cholesky(covariance)
    squares = (scipy.linalg.solve_triangular(root, (vectors - mean).T, lower=True) ** 2).sum(axis=0)
    tail = (FREEDOM + len(root)) / 2 * np.log1p(squares / FREEDOM)
    return -np.log(np.diag(root)).sum() - tail, squares


@dataclass(frozen=True)
class Population:
    centre: np.ndarray  # of the `broad_terms`
    covariance: np.ndarray
    other_centre: np.ndarray  # of recordings at large, kept so that new priors change no answer
    other_covariance: np.ndarray
    margin: float  # the log-odds for recordings at large up to which a recording is taken
    bands: int  # that a recording must hold
    depths: list[bool]  # whether it may be coarsely quantised, finely, or either

    @classmethod
    def learn(cls, measures: Measures, phones: np.ndarray, bands: int) -> Self:
        vectors, priors = cepstra(measures, bands), shipped().priors.on(bands)
        found, kept = (
            Components.learn(vectors, phones, priors, PRIOR_RECORDINGS),
            broad_terms(bands),
        )
        own = found.mean[kept], (found.between + found.within)[kept][:, kept]
        margin = allowance(bands, len(phones), len(np.unique(phones)), PRIOR_RECORDINGS)
        return cls(*own, *at_large(bands), margin, bands, usual_depths(measures))

    def _is_dull(self, vectors: np.ndarray) -> np.ndarray:
        """A band limit that a codec or a poor resampler has hidden under faint noise."""
        if self.bands < BANDS:
            return np.zeros(len(vectors), bool)
        weights = _treble_weights()
        deviation = np.sqrt(weights @ self.covariance @ weights)
        return (self.centre - vectors) @ weights > DULLEST * deviation

    def mismatches(self, measures: Measures) -> np.ndarray:
        """For each recording, what it has that the population has not, or ""."""
        vectors = cepstra(measures, self.bands)[:, broad_terms(self.bands)]
        other, _ = _log_density(vectors, self.other_centre, self.other_covariance)
        own, squares = _log_density(vectors, self.centre, self.covariance)
        is_unlike = (other - own > self.margin) | (squares > FARTHEST * len(self.centre))
        lacks = shortfalls(measures, self.bands, self.depths)
        return np.select(
            [lacks != "", self._is_dull(vectors), is_unlike], [lacks, NARROWER, OTHER_SOUND], ""
        )
