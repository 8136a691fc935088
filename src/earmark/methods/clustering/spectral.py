"""The spectral embedding of Ng, Jordan and Weiss, and the paper's three fusions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np
import scipy.linalg
import scipy.sparse.linalg

from earmark.methods.clustering.kernels import Kernel

DENSE_SOLVER = 1500


def normalise_affinity(affinity: np.ndarray) -> np.ndarray:
    """Eq. 4, in place, with both exponents -1/2. Returns the diagonal of D^(-1/2)."""
    scale = (affinity.sum(axis=1) + 1e-20) ** -0.5
    affinity *= scale[:, None]
    affinity *= scale
    return scale


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Eq. 5."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def top_eigenvectors(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    size = len(matrix)
    if size <= max(DENSE_SOLVER, 10 * count):
        return scipy.linalg.eigh(matrix.astype(float), subset_by_index=[size - count, size - 1])
    # A block method: separate clusters repeat the eigenvalue 1, which Lanczos would find once.
    start = np.random.default_rng(0).standard_normal((size, count + 10)).astype(matrix.dtype)
    operator = scipy.sparse.linalg.LinearOperator(
        matrix.shape, matvec=lambda v: matrix @ v, matmat=lambda v: matrix @ v.astype(matrix.dtype)
    )
    values, vectors = scipy.sparse.linalg.lobpcg(
        operator, start.astype(float), tol=1e-3, maxiter=200
    )
    top = np.argsort(values)[-count:]
    return values[top], vectors[:, top]


def join_features(views: Sequence[np.ndarray]) -> np.ndarray:
    """Fusion-1: the features side by side, before any kernel."""
    return np.hstack(views)


def average_affinities(affinities: Sequence[np.ndarray]) -> np.ndarray:
    """Fusion-2. Overwrites the first."""
    total = reduce(lambda a, b: np.add(a, b, out=a), affinities)
    total /= len(affinities)
    return total


def join_embeddings(embeddings: Sequence[np.ndarray]) -> np.ndarray:
    """Fusion-3: the spectral embeddings side by side."""
    return np.hstack(embeddings)


class Embedding:
    """The embedding of the kernels' anchors under their averaged affinity.

    `extend` places other vectors in it by Nyström's formula.
    """

    def __init__(self, kernels: Sequence[Kernel], dimensions: int) -> None:
        self.kernels = kernels
        affinity = average_affinities([kernel.among_anchors() for kernel in kernels])
        scale = normalise_affinity(affinity)
        values, vectors = top_eigenvectors(affinity, dimensions)
        self.anchors = unit_rows(vectors)
        self._weights = scale[:, None] * vectors / np.where(np.abs(values) > 1e-9, values, 1)

    def extend(self, views: Sequence[np.ndarray]) -> np.ndarray:
        pairs = zip(self.kernels, views, strict=True)
        affinity = average_affinities([kernel.to_anchors(view) for kernel, view in pairs])
        return unit_rows(affinity @ self._weights)
