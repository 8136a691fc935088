"""Scores for recordings that the search never saw: against each other, or against known phones.

Both are two-covariance PLDA, in axes where recordings of one phone have unit variance.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from earmark.methods.channel.cepstra import SIZE, cepstra, live_band
from earmark.methods.channel.method import is_thin
from earmark.methods.channel.metric import Cloud, distances, means
from earmark.methods.channel.spectra import BINS, Measures

NEW_PHONE = 3.0  # the score that a known phone must beat
TEMPER = 2.0  # scores overstate, as recordings are not Gaussian


@dataclass(frozen=True)
class Scorer:
    band: int
    mean: np.ndarray
    axes: np.ndarray
    variances: np.ndarray  # between phones, along each axis
    noise: float  # a typical recording's `_noise`

    @classmethod
    def learn(cls, vectors: np.ndarray, phones: np.ndarray, band: int) -> Self:
        cloud = Cloud(vectors)
        fit = cloud.fit(phones)
        variances, turn = fit.phone_axes(prior=0.1, seen=0.3)
        noise = float(np.median((fit.residuals @ turn) ** 2 @ (1 / (1 + variances))))
        return cls(band, cloud.mean, fit.whitener @ turn, variances, max(noise, 30.0))

    @classmethod
    def untrained(cls) -> Self:
        """From the priors alone."""
        return cls.learn(np.zeros((1, SIZE), np.float32), np.zeros(1, int), BINS)

    def project(self, spectra: np.ndarray) -> np.ndarray:
        return (cepstra(spectra, self.band).astype(float) - self.mean) @ self.axes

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
        """Unassigned recordings are left out."""
        kept = measures.take(clusters >= 0)
        names, codes, sizes = np.unique(
            clusters[clusters >= 0], return_inverse=True, return_counts=True
        )
        if not len(names):
            return cls(Scorer.untrained(), names, np.zeros((0, SIZE)), sizes)
        band = live_band(kept)
        scorer = Scorer.learn(cepstra(kept.spectra, band), codes, band)
        return cls(scorer, names, means(scorer.project(kept.spectra), codes), sizes)

    def assign(self, measures: Measures) -> tuple[np.ndarray, np.ndarray]:
        """Each recording's cluster (-1 for none), and the chance that it is from the likeliest."""
        count = len(measures.level)
        if not len(self.clusters):
            return np.full(count, -1), np.zeros(count)
        scores = self.scorer.phone_scores(
            self.scorer.project(measures.spectra), self.centres, self.sizes
        )
        chances = softmax(np.column_stack([scores, np.full(count, NEW_PHONE)]) / TEMPER, axis=1)[
            :, :-1
        ]
        chance = np.minimum(chances.max(axis=1), 0.999) * ~is_thin(measures)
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
