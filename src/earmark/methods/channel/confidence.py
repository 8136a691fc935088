"""The chance that a recording is in its phone's cluster."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import expit

from earmark.methods.channel.metric import Fit, means
from earmark.methods.channel.odds import Evidence
from earmark.methods.channel.pairs import Judge
from earmark.methods.channel.splits import SMALLEST
from earmark.methods.clustering.metrics import overlap

MINOR = 5  # a cluster is minor beside one this many times its size
DISTINCT = -3  # log-odds of being that one's phone, under which a minor cluster stands


def merger_odds(judge: Judge, fit: Fit) -> np.ndarray:
    """The log-odds that each cluster shares its phone with another that is not minor beside it."""
    return np.where(MINOR * fit.sizes > fit.sizes[:, None], judge.odds(fit), -np.inf).max(axis=1)


def stands(judge: Judge, fit: Fit) -> np.ndarray:
    """False for a cluster that may be one odd voice on a larger cluster's phone."""
    is_minor = MINOR * fit.sizes[:, None] <= fit.sizes
    return ~(is_minor & (judge.odds(fit) > DISTINCT)).any(axis=1)


def member_evidence(judge: Judge, fit: Fit, groupings: np.ndarray, unity: np.ndarray) -> Evidence:
    """Each value has shape (recordings,). `unity` is each cluster's odds from `try_splits`."""
    clusters, gaps = fit.clusters, fit.fair_distances()
    own = gaps[np.arange(len(gaps)), clusters]
    gaps[np.arange(len(gaps)), clusters] = np.inf
    misfit = (fit.misfits + 1) / (fit.usual_misfit + 1)
    margin = np.minimum((gaps.min(axis=1) - own) / np.maximum(misfit, 1), 200)
    view = replace(fit, points=fit.residuals).phone_view()
    agreed = np.mean([overlap(clusters, other) for other in groupings], axis=0)
    offset = np.vecdot(view, view) + 0.1
    pitch = judge.views["pitch"][:, 0] - means(judge.views["pitch"][:, 0], clusters)[clusters]
    return {
        "margin": np.arcsinh(margin / 10),
        "misfit": np.log(np.maximum(misfit, 1)),
        "phone misfit": np.log(
            np.maximum(offset / np.median(offset[fit.misfits > 0] if fit.misfits.any() else 1), 1)
        ),
        "plain misfit": np.log(fit.misfits + 20),
        "plain phone misfit": np.log(offset + 1),
        "data": np.full(len(clusters), np.log(min(len(clusters) - len(fit.sizes) + 1, 600))),
        "size": np.log(np.minimum(fit.sizes, 60))[clusters],
        "disagreement": np.log(1.02 - agreed),
        "cluster disagreement": np.log(1.02 - means(agreed, clusters))[clusters],
        "merger": np.logaddexp(0, merger_odds(judge, fit) + 3)[clusters],
        "split": np.logaddexp(0, 4 - unity)[clusters],
        "voices": np.log(np.sqrt(means(pitch**2, clusters)) + 0.5)[clusters],
    }


def other_counts(
    judge: Judge, fit: Fit, unity: np.ndarray, names: np.ndarray
) -> list[tuple[float, list[int]]]:
    """The likeliest mergers (two clusters) and splits (one), with their chances.

    `names` are the clusters' numbers for the user; those below zero are passed over.
    """
    odds, real = judge.odds(fit), np.flatnonzero(names >= 0)
    mergers = [(odds[i, j], sorted(names[[i, j]].tolist())) for i, j in combinations(real, 2)]
    splits = [(-unity[i], [int(names[i])]) for i in real if fit.sizes[i] >= SMALLEST]
    best = [one for kind in (mergers, splits) for one in sorted(kind, reverse=True)[:2]]
    return [(float(expit(value)), clusters) for value, clusters in sorted(best, reverse=True)]
