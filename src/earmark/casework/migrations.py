"""What format 1 stored of phones, in today's terms, with the scores that it was fitted to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.fft
from scipy.special import softmax

from earmark.methods.channel.cepstra import BANDS, EDGES, LEVELS, RESAMPLED, TELEPHONE, transform
from earmark.methods.channel.metric import distances
from earmark.methods.channel.population import (
    Population,
    allowance,
    at_large,
    broad_terms,
)
from earmark.methods.channel.scorer import KnownPhones, Scorer
from earmark.methods.channel.spectra import BINS, Measures

TERMS = 128  # of the floor and of the upper spectrum
EDGE = 8  # bins whose mean stood in for all those above a model's band
AT_LARGE_SHARE = 0.3  # of a population's covariance: its own priors knew no real recordings
PRIOR_RECORDINGS = 60  # that its priors counted for
EXTRA_MARGIN = 1.5  # in log-odds, as its population is derived and not fitted
LEAST_GAIN = 0.05  # on a narrow band, some combinations of its features hold next to nothing
NEW_PHONE, TEMPER = 3.0, 2.0  # the score that a known phone must beat; what scores are divided by


@dataclass(frozen=True)
class Format1Scorer(Scorer):
    """Gaussian PLDA, once each point is scaled by how far it strays."""

    noise: float  # of a typical recording

    def _noise(self, points: np.ndarray) -> np.ndarray:
        return np.maximum(points**2 @ (1 / (1 + self.variances)) / self.noise, 0.5)

    def pair_scores(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        rows, columns = (x / np.sqrt(self._noise(x))[:, None] for x in (rows, columns))
        spread = self.variances
        cross = spread / (1 + 2 * spread)
        own = cross * spread / (1 + spread) / 2
        constant = np.log((1 + spread) ** 2 / (1 + 2 * spread)).sum() / 2
        return (rows * cross) @ columns.T - np.add.outer(rows**2 @ own, columns**2 @ own) + constant

    def phone_scores(
        self, points: np.ndarray, centres: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        weights = self.variances / (1 + self.variances)
        gaps = distances(points * np.sqrt(weights), centres * np.sqrt(weights))
        noise = np.sqrt(self._noise(points - centres[gaps.argmin(axis=1)]))[:, None]
        as_new = points**2 @ (weights / (1 + self.variances))
        gain = (as_new[:, None] - gaps * sizes / (sizes + 1)) / noise
        return (gain + weights @ np.log1p(self.variances)) / 2


class Format1Phones(KnownPhones):
    def chances(self, points: np.ndarray) -> np.ndarray:
        scores = self.scorer.phone_scores(points, self.centres, self.sizes)
        with_new = np.column_stack([scores, np.full(len(points), NEW_PHONE)])
        return softmax(with_new / TEMPER, axis=1)[:, :-1]

    def _noise_penalty(self, measures: Measures) -> np.ndarray:
        """None: it must answer as it did."""
        return np.zeros(len(measures.level))


def _features(band: int) -> np.ndarray:
    """Shape (LEVELS, 2 TERMS): its features were linear in two of today's spectra."""
    spectra = np.eye(LEVELS, 2 * BINS).reshape(LEVELS, 2, BINS)
    spectra[..., band:] = spectra[..., band - EDGE : band].mean(axis=-1, keepdims=True)
    spectra -= spectra[:, 1:].mean(axis=-1, keepdims=True)
    return scipy.fft.dct(spectra, norm="ortho")[..., :TERMS].reshape(LEVELS, -1)


def scorer_from_format_1(stored: dict[str, Any]) -> Format1Scorer:
    axes, origin = _features(stored["band"]) @ stored["axes"], stored["mean"] @ stored["axes"]
    return Format1Scorer(axes, origin, stored["variances"], stored["noise"])


def phones_from_format_1(stored: dict[str, Any]) -> KnownPhones:
    """It took recordings of any band and bit depth, and kept no misfit."""
    known = stored["clusters"], stored["centres"], stored["sizes"]
    return Format1Phones(scorer_from_format_1(stored), *known, 0, [False, True], np.nan)


def population_from_format_1(stored: dict[str, Any]) -> Population:
    """Its scorer is a Gaussian over its recordings' features, and today's broad terms are linear
    in those. It kept no bit depth, so its recordings are taken to be finely quantised."""
    band = stored["band"]
    bands = BANDS if band == BINS else RESAMPLED if band >= EDGES[RESAMPLED] else TELEPHONE
    terms = transform(bands)[:, broad_terms(bands)]
    to_terms = np.linalg.lstsq(_features(band), terms, rcond=LEAST_GAIN)[0]
    from_axes = np.linalg.solve(stored["axes"], to_terms)
    covariance = (from_axes.T * (1 + stored["variances"])) @ from_axes
    other = at_large(bands)
    covariance += AT_LARGE_SHARE * (other[1] - covariance)
    counts = stored["metrics"]["recordings"], stored["metrics"]["devices"]
    margin = allowance(bands, *counts, PRIOR_RECORDINGS) + EXTRA_MARGIN
    return Population(stored["mean"] @ to_terms, covariance, *other, margin, bands, [False])
