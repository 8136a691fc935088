"""The space in which one case's recordings are compared."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.linalg

from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.speakers.voiceprint import EMBEDDING, IDENTITY

VIEW_WEIGHTS = (1.1, 0.4, 1.0)  # of a voiceprint's three views
AXES = 300
PAIRED = 3  # nearest neighbours, which are taken to share a recording's voice
SHRINKAGE = 0.015  # added to each axis of the within-voice covariance, as a share of its trace
BLOCK, RANKED = 1024, 64  # rows that are multiplied, and ranked, at a time


def identity(vectors: np.ndarray) -> np.ndarray:
    """The part of Earmark's voiceprints that is comparable between cases, at unit length."""
    return unit_rows(vectors[:, :IDENTITY].astype(np.float32))


def fuse(vectors: np.ndarray, centre: np.ndarray, is_own: bool) -> np.ndarray:
    """Unit vectors about `centre`. `is_own` marks a user's embedding, which is one view."""
    centred = vectors.astype(np.float32) - centre
    if is_own:
        return unit_rows(centred)
    views = np.split(centred, [EMBEDDING, IDENTITY], axis=1)
    return unit_rows(
        np.hstack([w * unit_rows(x) for w, x in zip(VIEW_WEIGHTS, views, strict=True)])
    )


def nearest(similarity: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's highest values, highest first."""
    blocks = np.array_split(similarity, len(similarity) // RANKED + 1)
    found = np.vstack([np.argpartition(-x, count - 1, axis=1)[:, :count].copy() for x in blocks])
    order = np.argsort(-np.take_along_axis(similarity, found, axis=1), axis=1, kind="stable")
    return np.take_along_axis(found, order, axis=1)


def neighbours(points: np.ndarray, count: int) -> np.ndarray:
    """Each point's nearest others, by cosine."""
    similarity = points @ points.T
    np.fill_diagonal(similarity, -np.inf)
    return nearest(similarity, count)


def _principal_axes(points: np.ndarray) -> np.ndarray:
    is_wide = len(points) < points.shape[1]
    scatter = points @ points.T if is_wide else points.T @ points
    widest = max(len(scatter) - AXES, 0), len(scatter) - 1
    variances, axes = scipy.linalg.eigh(scatter, subset_by_index=widest, check_finite=False)
    kept = np.flatnonzero(variances >= 1e-5 * variances[-1])
    return unit_rows(axes[:, kept].T @ points).T if is_wide else axes[:, kept]


class CaseSpace(NamedTuple):
    centre: np.ndarray
    axes: np.ndarray
    is_own: bool

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """Unit vectors of at most `AXES` dimensions."""
        blocks = (vectors[start : start + BLOCK] for start in range(0, len(vectors), BLOCK))
        return np.vstack([unit_rows(fuse(x, self.centre, self.is_own) @ self.axes) for x in blocks])


def adapt(vectors: np.ndarray, is_own: bool) -> CaseSpace:
    """Whiten by how each recording differs from its nearest neighbours: a within-speaker
    covariance from the case's own phones, places and words, with no labels."""
    centre = vectors.mean(axis=0, dtype=np.float32)
    fused = fuse(vectors, centre, is_own)
    axes = _principal_axes(fused)
    points = (fused @ axes).astype(float)
    near = neighbours(points, min(PAIRED, max(len(points) // 4, 1)))
    gaps = (points[:, None] - points[near]).reshape(-1, points.shape[1])
    within = gaps.T @ gaps / len(gaps)
    within += (SHRINKAGE * np.trace(within) + 1e-9) * np.eye(len(within))
    whitener = np.linalg.cholesky(np.linalg.inv(within))
    return CaseSpace(centre, (axes @ whitener).astype(np.float32), is_own)
