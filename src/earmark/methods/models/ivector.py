"""The total-variability model (Dehak et al. 2011), on the statistics of `gmm.statistics`.

A recording's means are the UBM's plus `T w`, with `w` standard normal. `T` has shape
(components, features, rank), in units of each component's standard deviation.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

BLOCK = 256


def _posteriors(
    matrix: np.ndarray, counts: np.ndarray, offsets: np.ndarray
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """By block of recordings: the precision of `w`, and that precision times its mean."""
    components, _, rank = matrix.shape
    matrix = matrix.astype(np.float32)
    grams = (matrix.transpose(0, 2, 1) @ matrix).reshape(components, -1)
    for start in range(0, len(counts), BLOCK):
        rows = slice(start, start + BLOCK)
        precision = (counts[rows] @ grams).reshape(-1, rank, rank) + np.eye(rank)
        pull = offsets[rows].reshape(len(precision), -1) @ matrix.reshape(-1, rank)
        yield rows, precision, pull.astype(float)


def em_step(
    matrix: np.ndarray, counts: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, float]:
    """The next `T`, and the given one's log-likelihood (up to a constant)."""
    components, features, rank = matrix.shape
    second = np.zeros((components, rank * rank))
    cross = np.zeros((components * features, rank))
    prior = np.zeros((rank, rank))
    likelihood = 0.0
    for rows, precision, pull in _posteriors(matrix, counts, offsets):
        covariance = np.linalg.inv(precision)
        mean = (covariance @ pull[..., None])[..., 0]
        moment = (covariance + mean[:, :, None] * mean[:, None, :]).astype(np.float32)
        second += counts[rows].T @ moment.reshape(len(mean), -1)
        cross += offsets[rows].reshape(len(mean), -1).T @ mean.astype(np.float32)
        prior += moment.sum(axis=0)
        likelihood += 0.5 * float((pull * mean).sum() - np.linalg.slogdet(precision)[1].sum())
    normal = second.reshape(components, rank, rank) + 1e-6 * np.eye(rank)
    solved = np.linalg.solve(normal, cross.reshape(components, features, rank).transpose(0, 2, 1))
    # Minimum-divergence step: rescale so that `w` is standard normal again.
    return solved.transpose(0, 2, 1) @ np.linalg.cholesky(prior / len(counts)), likelihood


def fit_total_variability(
    counts: np.ndarray, offsets: np.ndarray, rank: int, iterations: int, seed: int
) -> np.ndarray:
    matrix = 0.02 * np.random.default_rng(seed).standard_normal((*offsets.shape[1:], rank))
    for _ in range(iterations):
        matrix, _ = em_step(matrix, counts, offsets)
    return matrix


def ivectors(matrix: np.ndarray, counts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Posterior means of `w`, shape (recordings, rank)."""
    blocks = _posteriors(matrix, counts, offsets)
    return np.concatenate([np.linalg.solve(p, pull[..., None])[..., 0] for _, p, pull in blocks])


def variability_basis(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`B`, shape (rank, rank), such that `w @ B` lie as far apart as the supervectors `T w`.

    `w` has unit variance in every direction, so in a plain distance the many weak directions
    drown the few strong ones. `weights` are the UBM's, as in `gmm.supervectors`.
    """
    scaled = (matrix * np.sqrt(weights)[:, None, None]).reshape(-1, matrix.shape[2])
    variances, directions = np.linalg.eigh(scaled.T @ scaled)
    return directions * np.sqrt(np.maximum(variances, 0))
