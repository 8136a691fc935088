"""The paper's two affinities, between a set of anchor vectors and any others."""

from __future__ import annotations

import numpy as np


class Kernel:
    """Centres `anchors` in place (raw supervectors are nearly parallel) and remembers them."""

    def __init__(self, anchors: np.ndarray, kind: str, neighbours: int = 5) -> None:
        self.kind, self.neighbours = kind, neighbours
        self.centre = anchors.mean(axis=0, dtype=np.float64).astype(anchors.dtype)
        anchors -= self.centre
        self.anchors = anchors
        self.norms = np.vecdot(anchors, anchors)
        self.scales = np.zeros(0)

    def among_anchors(self) -> np.ndarray:
        """Shape (anchors, anchors), with a zero diagonal. Call this before `to_anchors`."""
        affinity = self._affinity(self.anchors @ self.anchors.T, self.norms)
        np.fill_diagonal(affinity, 0)
        return affinity

    def to_anchors(self, vectors: np.ndarray) -> np.ndarray:
        """Shape (vectors, anchors)."""
        vectors = vectors - self.centre
        return self._affinity(vectors @ self.anchors.T, np.vecdot(vectors, vectors))

    def _affinity(self, products: np.ndarray, norms: np.ndarray) -> np.ndarray:
        if self.kind == "cosine":
            return cosine_kernel(products, norms, self.norms)
        squared = squared_distances(products, norms, self.norms)
        scales = local_scales(squared, self.neighbours)
        if not len(self.scales):
            self.scales = scales
        return gaussian_kernel(squared, scales, self.scales)


def cosine_kernel(products: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Eq. 1, in place, from inner products and squared norms; negative values become zero."""
    products /= np.sqrt(rows + 1e-30)[:, None]
    products /= np.sqrt(columns + 1e-30)
    return np.maximum(products, 0, out=products)


def squared_distances(products: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """In place, from inner products and squared norms. What is only rounding becomes zero."""
    products *= -2
    products += rows[:, None]
    products += columns
    products[products < 100 * np.finfo(products.dtype).eps * rows[:, None]] = 0
    return products


def local_scales(squared: np.ndarray, neighbours: int) -> np.ndarray:
    """Eq. 3: the mean distance to the nearest vectors. Identical ones, which would give zero,
    are passed over."""
    count = min(neighbours, squared.shape[1])
    scales = []
    for block in np.array_split(squared, -(-len(squared) // 256)):
        nearest = np.partition(np.where(block > 0, block, np.inf), count - 1)[:, :count]
        found = np.isfinite(nearest)
        total = np.sqrt(nearest).sum(axis=1, where=found)
        scales.append(np.where(total > 0, total / np.maximum(found.sum(axis=1), 1), 1))
    return np.concatenate(scales).astype(squared.dtype)


def gaussian_kernel(squared: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Eq. 2, in place, from squared distances and the scales of Eq. 3."""
    squared /= -2 * rows[:, None]
    squared /= columns
    return np.exp(np.maximum(squared, -40, out=squared), out=squared)
