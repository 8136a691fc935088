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

from earmark.methods.channel.cepstra import BANDS, EDGES, TELEPHONE, bands_held, cepstra, layout
from earmark.methods.channel.scorer import (
    FREEDOM,
    NARROWER,
    PRIOR_RECORDINGS,
    SPEECH_HZ,
    Components,
    shortfalls,
    usual_depths,
)
from earmark.methods.channel.spectra import HZ, Measures
from earmark.methods.channel.weights import shipped

# What calibrations of every format describe: the first terms of two spectra, up to an order.
SPECTRA, BROAD_TERMS, FINEST_ORDER = ("floor", "upper"), 32, 38
FARTHEST = 3.5  # times the mean squared distance that the population expects
PER_PHONE = 48  # further recordings of one phone tell no more of the population
VOICE_HZ, TREBLE_HZ = (300, 3300), (4600, 7000)
DULLEST = 4.0  # standard deviations by which the floor's treble may lie under the population's
SHOULDER_HZ, TOP_HZ = (6000, 6900), (7700, 8000)
EMPTY_TOP_DB = 22  # the top's mean fall from the shoulder: up to 13 if held, from 29 if resampled
OTHER_RATE = "another sample rate or format"
OTHER_SOUND, NOISIER = "a spectrum of another kind", "more noise"

# Standard deviations by which a headroom (see `scorer.headroom_weights`) may fall short of the
# population's: that of one recording, and those of both in a pair.
NOISIEST, NOISIEST_PAIR = 2.5, 1.25
BURIED_DB = 16.5  # with less headroom than this, a floor is mostly the place's noise
UNUSUAL_DB = 3.5  # but a population whose mean headroom is no greater by this has met such noise


def broad_terms(bands: int) -> np.ndarray:
    """Which terms of a vector describe a population."""
    names, orders = layout(bands)
    first = [(names == name) & (np.cumsum(names == name) <= BROAD_TERMS) for name in SPECTRA]
    return np.any(first, axis=0) & (orders < FINEST_ORDER)


def at_large(bands: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of the `broad_terms` among recordings of any kind."""
    priors, kept = shipped().priors.on(bands), broad_terms(bands)
    return priors.mean[kept], (priors.chain + priors.session + priors.clip)[kept][:, kept]


def allowance(bands: int, recordings: int, phones: int, prior: int) -> float:
    """By how much a log density that is fitted to so many recordings falls short on others: half
    its number of parameters for each recording (Akaike). Its prior counts for `prior` more."""
    size = int(broad_terms(bands).sum())
    return size * (size + 3) / 4 / (min(recordings, PER_PHONE * phones) + prior)


def _mean_level(bands: int, spectrum: str, hz: tuple[int, int]) -> np.ndarray:
    """The weights that take `broad_terms` to a spectrum's mean level between two frequencies."""
    starts, is_own = HZ[EDGES[:bands]], layout(bands)[0][broad_terms(bands)] == spectrum
    inside, weights = (hz[0] <= starts) & (starts < hz[1]), np.zeros(len(is_own))
    weights[is_own] = scipy.fft.dct(inside / inside.sum(), norm="ortho")[: is_own.sum()]
    return weights


def _headroom(bands: int) -> np.ndarray:
    return _mean_level(bands, "upper", SPEECH_HZ) - _mean_level(bands, "floor", SPEECH_HZ)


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

    def _vectors(self, measures: Measures) -> np.ndarray:
        return cepstra(measures, self.bands)[:, broad_terms(self.bands)]

    def _deficits(self, vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """By how many standard deviations a weighted sum lies under the population's."""
        return (self.centre - vectors) @ weights / np.sqrt(weights @ self.covariance @ weights)

    def _is_dull(self, vectors: np.ndarray) -> np.ndarray:
        """A band limit that a codec or a poor resampler has hidden under faint noise."""
        if self.bands <= TELEPHONE:
            return np.zeros(len(vectors), bool)
        treble, voice = (_mean_level(self.bands, "floor", hz) for hz in (TREBLE_HZ, VOICE_HZ))
        return self._deficits(vectors, treble - voice) > DULLEST

    def _has_other_top(self, measures: Measures) -> np.ndarray:
        """A stored scorer of the whole band takes a top that resampling emptied for a mark of the
        phone, unless it learned from such recordings; and then it so takes a full one."""
        if self.bands < BANDS:
            return np.zeros(len(measures.level), bool)
        shoulder, top = (_mean_level(BANDS, "upper", hz) for hz in (SHOULDER_HZ, TOP_HZ))
        return (bands_held(measures) < BANDS) != (self.centre @ (shoulder - top) > EMPTY_TOP_DB)

    def is_buried(self, measures: Measures) -> np.ndarray:
        """Whether noise hides each recording's phone more than is usual in the population. One such
        recording may be within its range, but two look alike whatever their phones."""
        vectors, weights = self._vectors(measures), _headroom(self.bands)
        least = min(BURIED_DB, self.centre @ weights - UNUSUAL_DB)
        return (vectors @ weights < least) | (self._deficits(vectors, weights) > NOISIEST_PAIR)

    def mismatches(self, measures: Measures) -> np.ndarray:
        """For each recording, what it has that the population has not, or ""."""
        vectors = self._vectors(measures)
        other, _ = _log_density(vectors, self.other_centre, self.other_covariance)
        own, squares = _log_density(vectors, self.centre, self.covariance)
        is_unlike = (other - own > self.margin) | (squares > FARTHEST * len(self.centre))
        lacks = shortfalls(measures, self.bands, self.depths)
        faults = {
            NARROWER: self._is_dull(vectors),
            OTHER_RATE: self._has_other_top(measures),
            NOISIER: self._deficits(vectors, _headroom(self.bands)) > NOISIEST,
            OTHER_SOUND: is_unlike,
        }
        return np.select([lacks != "", *faults.values()], [lacks, *faults], "")
