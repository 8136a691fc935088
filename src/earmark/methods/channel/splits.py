"""Might a cluster be two phones?"""

from __future__ import annotations

import numpy as np

from earmark.methods.channel.metric import Cloud, Fit
from earmark.methods.channel.pairs import Judge

SMALLEST = 8
TURNS = 3
UNTESTED = 4.0


def _two_means(points: np.ndarray, axis: np.ndarray) -> tuple[float, np.ndarray]:
    """From a cut across `axis`: the share of the variance between the sides, and the far side."""
    along = points @ axis
    for _ in range(6):
        far = along > 0
        if far.all() or not far.any():
            return 0, np.zeros_like(far)
        one, other = far @ points / far.sum(), ~far @ points / (~far).sum()
        along = points @ (one - other) - (one + other) @ (one - other) / 2
    gap = along[far].mean() - along[~far].mean()
    return gap**2 * far.var() / along.var(), far


def halves(fit: Fit) -> np.ndarray:
    """Whether each recording lies on the far side of its cluster's cleanest split."""
    view, side = fit.phone_view(), np.zeros(len(fit.clusters), bool)
    for cluster in np.flatnonzero(fit.sizes >= SMALLEST):
        members = fit.clusters == cluster
        points = (view[members] - view[members].mean(axis=0)) / np.sqrt(
            fit.misfits[members, None] + 1
        )
        axes = np.linalg.eigh(points.T @ points)[1].T[-3:]
        side[members] = max((_two_means(points, axis) for axis in axes), key=lambda cut: cut[0])[1]
    return side


def try_splits(cloud: Cloud, judge: Judge, fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """For each cluster, the log-odds that its two parts are one phone; and each recording's
    part."""
    count, first = len(fit.sizes), halves(fit)
    odds, side = np.full(count, UNTESTED), np.zeros_like(first)
    # A few clusters at a time, so that the others still show what varies within a phone.
    for turn in range(min(count, TURNS)):
        moved = first & (fit.clusters % TURNS == turn)
        split = np.unique(fit.clusters[moved])
        twins = np.arange(count)
        twins[split] = count + np.arange(len(split))
        twin = twins[fit.clusters]
        finer = cloud.fit(np.where(moved, twin, fit.clusters))
        for _ in range(4):
            gaps, rows = finer.fair_distances(), np.arange(len(twin))
            better = gaps[rows, twin] < gaps[rows, fit.clusters]
            if len(np.unique(clusters := np.where(better, twin, fit.clusters))) < len(finer.sizes):
                break
            moved, finer = better, cloud.fit(clusters)
        odds[split], side = judge.odds(finer)[split, twins[split]], side | moved
    return odds, side
