"""How well clusters match labels. A cluster number below zero means unassigned."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

Labels = Sequence[Any] | np.ndarray


def contingency(rows: Labels, columns: Labels) -> np.ndarray:
    """Eq. 6: counts, by the sorted distinct values of `rows` and of `columns`."""
    i, j = (np.unique(np.asarray(x), return_inverse=True)[1] for x in (rows, columns))
    height, width = i.max() + 1, j.max() + 1
    return np.bincount(i * width + j, minlength=height * width).reshape(height, width)


def _entropy(codes: np.ndarray) -> float:
    shares = np.unique(codes, return_counts=True)[1] / len(codes)
    return float(-(shares * np.log(shares)).sum())


def nmi(truth: Labels, clusters: Labels) -> float:
    """Eq. 7, from 0 to 1. Each unassigned recording counts as a cluster of its own."""
    found = np.asarray(clusters)
    found = np.where(found < 0, -1 - np.arange(len(found)), found) + len(found)
    true = np.unique(np.asarray(truth), return_inverse=True)[1]
    first, second = _entropy(true), _entropy(found)
    if first * second == 0:
        return float(first == second)
    shared = first + second - _entropy(found * (true.max() + 1) + true)
    return float(np.clip(shared / np.sqrt(first * second), 0, 1))


def matches(truth: Labels, clusters: Labels) -> np.ndarray:
    """Whether each recording is right under the best one-to-one map of clusters to labels."""
    from scipy.optimize import linear_sum_assignment

    true = np.unique(np.asarray(truth), return_inverse=True)[1]
    names, found = np.unique(np.asarray(clusters), return_inverse=True)
    rows, columns = linear_sum_assignment(contingency(found, true) * (names >= 0)[:, None], True)
    mapped = np.full(len(names), -1)
    mapped[rows] = columns
    return (mapped[found] == true) & (names[found] >= 0)


def accuracy(truth: Labels, clusters: Labels) -> float:
    """Eq. 8, from 0 to 1. An unassigned recording is wrong."""
    return float(matches(truth, clusters).mean())


def label_scores(labels: Sequence[str], clusters: np.ndarray) -> dict[str, float]:
    """ACC and NMI in percent, over the recordings whose label is not empty; nothing if none."""
    known = np.array([bool(label) for label in labels])
    if not known.any():
        return {}
    pair = np.array(labels)[known], clusters[known]
    return {
        "labelled": int(known.sum()),
        "acc": round(100 * accuracy(*pair), 2),
        "nmi": round(100 * nmi(*pair), 2),
    }


def overlap(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each recording: those in both of its two clusters, as a share of those in either."""
    both = contingency(one, other)
    either = np.add.outer(both.sum(axis=1), both.sum(axis=0)) - both
    return (both / either)[*(np.unique(x, return_inverse=True)[1] for x in (one, other))]


def by_size(clusters: np.ndarray) -> np.ndarray:
    """Renumber from 0, largest cluster first, ties by first appearance."""
    names, first, codes, sizes = np.unique(
        clusters, return_index=True, return_inverse=True, return_counts=True
    )
    rank = np.argsort(np.lexsort((first, -sizes, names < 0)))
    return np.where(clusters < 0, -1, rank[codes])
