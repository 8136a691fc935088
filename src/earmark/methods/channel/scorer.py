"""Scores for recordings that the search never saw: against each other, or against known phones.

Both are two-covariance PLDA, in axes where recordings of one phone have unit variance.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from earmark.methods.channel.cepstra import BANDS, bands_held, cepstra, levels, transform
from earmark.methods.channel.method import is_coarse, is_thin, usual_bands
from earmark.methods.channel.metric import (
    discriminants,
    distances,
    means,
    renumber,
    residuals,
    tapered,
)
from earmark.methods.channel.sessions import CASE_TAPER
from earmark.methods.channel.spectra import Measures
from earmark.methods.channel.weights import shipped

PRIOR_RECORDINGS = 60  # the prior covariance within a phone counts for this many recordings
PRIOR_PHONES = 8  # and the prior mean and covariance between phones for this many phones
NEW_PHONE = 3.0  # the score that a known phone must beat
TEMPER = 2.0  # scores overstate, as recordings are not Gaussian
LEAST_NOISE = 30.0  # a few recordings stray less from their own mean than new ones will


@dataclass(frozen=True)
class Scorer:
    axes: np.ndarray  # (LEVELS, axes)
    origin: np.ndarray  # (axes,)
    variances: np.ndarray  # between phones, along each axis
    noise: float  # a typical recording's `_noise`
    bands: int  # that a recording must hold
    depths: list[bool]  # whether it may be coarsely quantised, finely, or either

    @classmethod
    def learn(cls, measures: Measures, phones: np.ndarray) -> Self:
        """The method's priors, updated by recordings of known phones."""
        bands, phones = usual_bands(measures), renumber(phones)
        vectors, priors = cepstra(measures, bands), shipped().priors.on(bands)
        within, centres = residuals(vectors, phones), means(vectors, phones)
        mean = (centres.sum(axis=0) + priors.mean) / (len(centres) + 1)
        scatter = tapered(within.T @ within, priors.orders, CASE_TAPER)
        scatter += PRIOR_RECORDINGS * (priors.session + priors.clip)
        between = (centres - mean).T @ (centres - mean) + PRIOR_PHONES * priors.chain
        axes, variances = discriminants(
            between / (len(centres) + PRIOR_PHONES),
            scatter / (len(vectors) - len(centres) + PRIOR_RECORDINGS),
        )
        noise = max(float(np.median((within @ axes) ** 2 @ (1 / (1 + variances)))), LEAST_NOISE)
        depths = [bool(is_coarse(measures).mean() > 0.5)]
        return cls(transform(bands) @ axes, mean @ axes, variances, noise, bands, depths)

    @classmethod
    def untrained(cls) -> Self:
        """From the priors alone."""
        priors = shipped().priors
        axes, variances = discriminants(priors.chain, priors.session + priors.clip)
        noise = float((1 / (1 + variances)).sum())
        return cls(transform(BANDS) @ axes, priors.mean @ axes, variances, noise, BANDS, [False])

    def project(self, measures: Measures) -> np.ndarray:
        return levels(measures) @ self.axes - self.origin

    def suits(self, measures: Measures) -> np.ndarray:
        """Whether each recording has the band and bit depth that the scorer was made for."""
        return (bands_held(measures) >= self.bands) & np.isin(is_coarse(measures), self.depths)

    def _noise(self, points: np.ndarray) -> np.ndarray:
        """How much more than usual each point strays along the axes where phones do not differ."""
        return np.maximum(points**2 @ (1 / (1 + self.variances)) / self.noise, 0.5)

    def pair_scores(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Higher where two projected recordings are likelier to share a phone."""
        rows, columns = (x / np.sqrt(self._noise(x))[:, None] for x in (rows, columns))
        spread = self.variances
        cross = spread / (1 + 2 * spread)
        own = cross * spread / (1 + spread) / 2
        constant = np.log((1 + spread) ** 2 / (1 + 2 * spread)).sum() / 2
        return (rows * cross) @ columns.T - np.add.outer(rows**2 @ own, columns**2 @ own) + constant

    def phone_scores(
        self, points: np.ndarray, centres: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        """Each known phone against a new one, shape (points, phones)."""
        weights = self.variances / (1 + self.variances)
        gaps = distances(points * np.sqrt(weights), centres * np.sqrt(weights))
        noise = np.sqrt(self._noise(points - centres[gaps.argmin(axis=1)]))[:, None]
        as_new = points**2 @ (weights / (1 + self.variances))
        gain = (as_new[:, None] - gaps * sizes / (sizes + 1)) / noise
        return (gain + weights @ np.log1p(self.variances)) / 2


@dataclass(frozen=True)
class KnownPhones:
    scorer: Scorer
    clusters: np.ndarray
    centres: np.ndarray
    sizes: np.ndarray

    @classmethod
    def learn(cls, measures: Measures, clusters: np.ndarray) -> Self:
        """Unassigned recordings are left out, and so is a narrowband minority."""
        usable = (clusters >= 0) & (bands_held(measures) >= usual_bands(measures))
        kept = measures.take(usable)
        names, codes, sizes = np.unique(clusters[usable], return_inverse=True, return_counts=True)
        if not len(names):
            return cls(Scorer.untrained(), names, np.zeros((0, 0)), sizes)
        scorer = Scorer.learn(kept, codes)
        return cls(scorer, names, means(scorer.project(kept), codes), sizes)

    def assign(self, measures: Measures) -> tuple[np.ndarray, np.ndarray]:
        """Each recording's cluster (-1 for none), and the chance that it is from the likeliest."""
        count = len(measures.level)
        if not len(self.clusters):
            return np.full(count, -1), np.zeros(count)
        scores = self.scorer.phone_scores(self.scorer.project(measures), self.centres, self.sizes)
        chances = softmax(np.column_stack([scores, np.full(count, NEW_PHONE)]) / TEMPER, axis=1)[
            :, :-1
        ]
        chance = np.minimum(chances.max(axis=1), 0.999) * ~is_thin(measures)
        chance *= self.scorer.suits(measures)
        return np.where(chance > 0.5, self.clusters[chances.argmax(axis=1)], -1), chance

    def stored(self) -> dict[str, Any]:
        return vars(self.scorer) | {
            "clusters": self.clusters,
            "centres": self.centres,
            "sizes": self.sizes,
        }

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Self:
        return cls(restored_scorer(stored), stored["clusters"], stored["centres"], stored["sizes"])


def restored_scorer(stored: dict[str, Any]) -> Scorer:
    return Scorer(**{name: stored[name] for name in Scorer.__dataclass_fields__})
