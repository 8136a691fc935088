"""Scores for pairs of any embedding: the cosine, after whitening within classes (WCCN)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from earmark.methods.clustering.spectral import unit_rows

SCALE = 10  # brings the scores to the range of the channel scorer's
SUREST = 0.9999


@dataclass(frozen=True)
class CosineScorer:
    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def learn(cls, vectors: np.ndarray, classes: np.ndarray) -> Self:
        """`classes` count from 0. The covariance is shrunk by as many cases as it has axes."""
        size = vectors.shape[1]
        if not len(vectors):
            return cls.untrained(size)
        means = np.array([vectors[classes == one].mean(axis=0) for one in range(classes.max() + 1)])
        residuals = (vectors - means[classes]).astype(float)
        scatter = residuals.T @ residuals
        scatter += (np.trace(scatter) / len(vectors) + 1e-12) * np.eye(size)
        return cls(vectors.mean(axis=0), np.linalg.cholesky(np.linalg.inv(scatter)))

    @classmethod
    def untrained(cls, size: int) -> Self:
        """The plain cosine."""
        return cls(np.zeros(size), np.eye(size))

    def project(self, vectors: np.ndarray) -> np.ndarray:
        return unit_rows((vectors - self.mean) @ self.axes)

    def pair_scores(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Fisher's transform of the cosine, which spreads out the values near 1."""
        return SCALE * np.arctanh((rows @ columns.T).clip(-SUREST, SUREST))
