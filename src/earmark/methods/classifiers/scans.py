"""Compiled searches for the best threshold on each feature."""

from __future__ import annotations

import numpy as np

from earmark.methods.classifiers.rules import Condition, between
from earmark.methods.compiling import compiled


class Sorted:
    """A table with each feature's rows in ascending order: both arrays are (features, cases)."""

    def __init__(self, table: np.ndarray) -> None:
        self.table = table
        self.order = np.ascontiguousarray(np.argsort(table, axis=0, kind="stable").T)
        self.values = np.take_along_axis(np.ascontiguousarray(table.T), self.order, axis=1)

    def condition(self, feature: int, above: bool, low: float, among: np.ndarray) -> Condition:
        """A cut between the value `low` and the next higher one `among` these cases."""
        column = self.table[among, feature]
        return Condition(int(feature), bool(above), between(low, column[column > low].min()))


@compiled
def information_gains(
    order: np.ndarray,
    values: np.ndarray,
    among: np.ndarray,
    codes: np.ndarray,
    counts: np.ndarray,
    least: float,
) -> np.ndarray:
    """For each feature: the best gain in bits, the value at its cut, the cases below, and the
    number of cuts tried. Both sides keep at least `least` cases."""
    total = counts.sum()
    nlogn = np.arange(total + 1) * np.log2(np.maximum(np.arange(total + 1), 1))
    whole = nlogn[counts].sum()
    found = np.zeros((len(order), 4))
    for feature in range(len(order)):
        left = np.zeros_like(counts)
        below, purity, last = 0, whole, 0.0
        for position, case in enumerate(order[feature]):
            if not among[case]:
                continue
            if values[feature, position] > last and min(below, total - below) >= least:
                gain = (nlogn[total] - whole - nlogn[below] - nlogn[total - below] + purity) / total
                found[feature, 3] += 1
                if gain > found[feature, 0] + 1e-12:
                    found[feature, 0], found[feature, 1], found[feature, 2] = gain, last, below
            was, rest = left[codes[case]], counts[codes[case]] - left[codes[case]]
            purity += nlogn[was + 1] - nlogn[was] + nlogn[rest - 1] - nlogn[rest]
            left[codes[case]] += 1
            below, last = below + 1, values[feature, position]
    return found


@compiled
def best_foil_gain(
    order: np.ndarray, values: np.ndarray, among: np.ndarray, positive: np.ndarray, least: int
) -> tuple[int, bool, float]:
    """The feature (-1 if none gains), side and value of the cut with the highest FOIL gain."""
    total, positives = among.sum(), (among & positive).sum()
    log = np.log2(np.arange(total + 1) + 1.0)
    before = log[positives] - log[total]
    best, choice = 1e-9, (-1, False, 0.0)
    for feature in range(len(order)):
        below, hits, last = 0, 0, 0.0
        for position, case in enumerate(order[feature]):
            if not among[case]:
                continue
            if below and values[feature, position] > last:
                for above, p, n in ((False, hits, below), (True, positives - hits, total - below)):
                    gain = p * (log[p] - log[n] - before)
                    if gain > best and p >= least:
                        best, choice = gain, (feature, above, last)
            below, hits, last = below + 1, hits + positive[case], values[feature, position]
    return choice


@compiled
def best_newton_gain(
    order: np.ndarray,
    values: np.ndarray,
    among: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    ridge: float,
) -> tuple[float, int, bool, float]:
    """The gain, feature, side and value of the cut whose cases most want points of their own.

    `gradient` and `curvature` of the loss have shape (cases, classes).
    """
    classes = gradient.shape[1]
    all_g, all_h = gradient[among].sum(axis=0), curvature[among].sum(axis=0)
    choice = (1e-9, -1, False, 0.0)
    for feature in range(len(order)):
        g, h = np.zeros(classes), np.zeros(classes)
        last = np.inf
        for position, case in enumerate(order[feature]):
            if not among[case]:
                continue
            if values[feature, position] > last:
                low = high = 0.0
                for k in range(classes):
                    low += g[k] ** 2 / (h[k] + ridge)
                    high += (all_g[k] - g[k]) ** 2 / (all_h[k] - h[k] + ridge)
                if max(low, high) > choice[0]:
                    choice = (max(low, high), feature, high > low, last)
            for k in range(classes):
                g[k] += gradient[case, k]
                h[k] += curvature[case, k]
            last = values[feature, position]
    return choice
