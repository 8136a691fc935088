"""Means, distances and covariances of grouped vectors."""

from __future__ import annotations

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

TAPER_WIDTH = 0.15  # in log order: terms this far apart still vary together
BLOCK_PAIRS = 2**22


def renumber(clusters: np.ndarray) -> np.ndarray:
    """From 0, with none empty, in the same order."""
    return np.unique(clusters, return_inverse=True)[1]


def means(values: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The mean row of each cluster. Clusters are numbered from 0 with none empty."""
    shares = (1 / np.bincount(clusters))[clusters].astype(values.dtype)
    return scipy.sparse.csc_array((shares, clusters, np.arange(len(clusters) + 1))) @ values


def residuals(values: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    found = means(values, clusters)[clusters]
    return np.subtract(values, found, out=found)


def distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Squared, between all rows of the two."""
    found = rows @ (-2 * columns.T)
    found += np.vecdot(rows, rows)[:, None]
    found += np.vecdot(columns, columns)
    return np.maximum(found, 0, out=found)


def blocks(rows: np.ndarray, columns: np.ndarray) -> list[slice]:
    """Of the rows, each with few enough pairs with the columns to hold them all."""
    size = BLOCK_PAIRS // len(columns) + 1
    return [slice(start, start + size) for start in range(0, max(len(rows), 1), size)]


def nearest(rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest column and its squared distance, without holding all pairs."""
    each = (distances(rows[block], columns).argmin(axis=1) for block in blocks(rows, columns))
    found = np.concatenate(list(each))
    return found, ((rows - columns[found]) ** 2).sum(axis=1)


def ward(points: np.ndarray) -> np.ndarray:
    """SciPy's linkage matrix of two or more points."""
    return hierarchy.linkage(np.sqrt(squareform(distances(points, points), checks=False)), "ward")


def tapered(covariance: np.ndarray, orders: np.ndarray, kept: float) -> np.ndarray:
    """Covariance tapering: between terms of unlike order, only the share `kept` is believed."""
    place = np.log(orders + 3)
    closeness = np.exp(-0.5 * (np.subtract.outer(place, place) / TAPER_WIDTH) ** 2)
    return covariance * (kept + (1 - kept) * closeness)


def discriminants(between: np.ndarray, within: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Axes along which `within` is 1, and `between` along each of them, ascending."""
    ratios, axes = scipy.linalg.eigh(between, within, check_finite=False)
    return axes, np.maximum(ratios, 0)


def wiener_axes(between: np.ndarray, within: np.ndarray) -> np.ndarray:
    """The discriminants, each weighted by the share of its variance that lies between groups."""
    axes, ratios = discriminants(between, within)
    return axes * np.sqrt(ratios / (1 + ratios))
