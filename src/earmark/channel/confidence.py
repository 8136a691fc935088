"""The chance that a recording is in its phone's cluster."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from earmark.channel.metric import Cloud, Fit, means, renumber
from earmark.channel.odds import Evidence
from earmark.channel.pairs import Judge
from earmark.channel.splits import try_splits
from earmark.clustering.metrics import contingency

SURE = 8  # log-odds, beyond which more evidence is not believed


def agreement(clusters: np.ndarray, groupings: np.ndarray) -> np.ndarray:
    """The mean overlap of each recording's cluster with its cluster in other groupings."""
    overlaps = []
    for other in map(renumber, groupings):
        both = contingency(clusters, other)
        either = np.add.outer(both.sum(axis=1), both.sum(axis=0)) - both
        overlaps.append((both / either)[clusters, other])
    return np.mean(overlaps, axis=0)


def member_evidence(cloud: Cloud, judge: Judge, fit: Fit, groupings: np.ndarray) -> Evidence:
    """Each value has shape (recordings,)."""
    clusters, gaps = fit.clusters, fit.fair_distances()
    own = gaps[np.arange(len(gaps)), clusters]
    gaps[np.arange(len(gaps)), clusters] = np.inf
    misfit = (fit.misfits + 1) / (np.median(fit.misfits) + 1)
    margin = np.minimum((gaps.min(axis=1) - own) / np.maximum(misfit, 1), 200)
    view = replace(fit, points=fit.residuals).phone_view()
    agreed = agreement(clusters, groupings)
    offset = np.vecdot(view, view) + 0.1
    matters = 4 * fit.sizes >= fit.sizes[:, None]
    return {
        "margin": np.arcsinh(margin / 10),
        "misfit": np.log(np.maximum(misfit, 1)),
        "phone misfit": np.log(np.maximum(offset / np.median(offset), 1)),
        "size": np.log(np.minimum(fit.sizes, 60))[clusters],
        "disagreement": np.log(1.02 - agreed),
        "cluster disagreement": np.log(1.02 - means(agreed, clusters))[clusters],
        "merger": np.clip(np.where(matters, judge.odds(fit), -SURE).max(axis=1), -SURE, SURE)[clusters],
        "unity": np.clip(try_splits(cloud, judge, fit)[0], -SURE, SURE)[clusters],
    }
