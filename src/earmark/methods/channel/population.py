"""Whether a recording is like those that a calibration was made from.

The calibration's recordings are one population, and recordings at large, as the method's priors
describe them, are another. Each is a Student's t over the broad shapes of two spectra.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg

from earmark.methods.channel.cepstra import cepstra, layout
from earmark.methods.channel.scorer import (
    FREEDOM,
    PRIOR_RECORDINGS,
    Components,
    shortfalls,
    usual_depths,
)
from earmark.methods.channel.spectra import Measures
from earmark.methods.channel.weights import shipped

SPECTRA, ORDERS = ("floor", "upper"), 32  # what calibrations of every format describe
FARTHEST = 4.0  # times the mean squared distance that the population expects
PER_PHONE = 48  # further recordings of one phone tell no more of the population
OTHER_SOUND = "a spectrum of another kind"


def broad_terms(bands: int) -> np.ndarray:
    """Which terms of a vector describe a population."""
    names, orders = layout(bands)
    return np.isin(names, SPECTRA) & (orders < ORDERS)


def at_large(bands: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of the `broad_terms` among recordings of any kind."""
    priors, kept = shipped().priors.on(bands), broad_terms(bands)
    return priors.mean[kept], (priors.chain + priors.session + priors.clip)[kept][:, kept]


def _log_density(gaps: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Student's t up to a constant, and the squared Mahalanobis distance that it rests on."""
    root = np.linalg.cholesky(covariance)
    squares = (scipy.linalg.solve_triangular(root, gaps.T, lower=True) ** 2).sum(axis=0)
    tail = (FREEDOM + len(root)) / 2 * np.log1p(squares / FREEDOM)
    return -np.log(np.diag(root)).sum() - tail, squares


@dataclass(frozen=True)
class Population:
    centre: np.ndarray  # of the `broad_terms`
    covariance: np.ndarray
    weight: int  # the recordings that these are worth
    bands: int  # that a recording must hold
    depths: list[bool]  # whether it may be coarsely quantised, finely, or either

    @classmethod
    def learn(cls, measures: Measures, phones: np.ndarray, bands: int) -> Self:
        vectors, priors = cepstra(measures, bands), shipped().priors.on(bands)
        found = Components.learn(vectors, phones, priors, PRIOR_RECORDINGS)
        kept, total = broad_terms(bands), found.between + found.within
        weight = min(len(phones), PER_PHONE * len(np.unique(phones))) + PRIOR_RECORDINGS
        return cls(found.mean[kept], total[kept][:, kept], weight, bands, usual_depths(measures))

    def mismatches(self, measures: Measures) -> np.ndarray:
        """For each recording, what it has that the population has not, or "".

        A fitted density flatters its own sample. So it is granted Akaike's allowance: half its
        number of parameters, for each recording that it rests on.
        """
        vectors, size = cepstra(measures, self.bands)[:, broad_terms(self.bands)], len(self.centre)
        mean, covariance = at_large(self.bands)
        other, _ = _log_density(vectors - mean, covariance)
        own, squares = _log_density(vectors - self.centre, self.covariance)
        allowance = size * (size + 3) / 4 / self.weight
        is_far = squares > FARTHEST * size * (1 + size / self.weight)
        lacks = shortfalls(measures, self.bands, self.depths)
        return np.where((lacks == "") & (is_far | (other > own + allowance)), OTHER_SOUND, lacks)
