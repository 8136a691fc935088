"""Find the phones and their number: cut finely, merge, learn what varies within, start again."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from earmark.files.bundle import evenly
from earmark.methods.channel.cepstra import ORDER, voice_spread
from earmark.methods.channel.metric import Cloud, Fit, renumber
from earmark.methods.channel.moves import dissolve, merge, ward, without
from earmark.methods.channel.pairs import Judge
from earmark.methods.channel.splits import try_splits
from earmark.methods.clustering.metrics import nmi

ROUNDS = 3
DOUBTFUL = 1  # log-odds of being one phone, under which a cluster's split is tried out
SPLITS = 3  # times in a round that clusters are split and settled again
PIECE = 4  # recordings in each of the first clusters
PIECES = 120  # and their number at most, unless a round has found many phones
FEW = 40  # clusters: the least to start from, and the most to look for false ones in


def first_view(cloud: Cloud) -> np.ndarray:
    """Before anything is learned: the floor's broad shape, and a little of the upper half's."""
    weights = ((ORDER > 0) & (ORDER < 40)) / voice_spread()
    weights = np.concatenate([weights, weights / 4])
    return (cloud.vectors * weights.astype(np.float32))[:, weights > 0]


def descend(cloud: Cloud, judge: Judge, clusters: np.ndarray, count: int | None = None) -> Fit:
    """Merge and dissolve while the evidence is for it, or else down to exactly `count`."""
    least = count or 1
    while True:
        fit = cloud.settle(clusters, 1, least=least)
        spare = len(fit.sizes) - least
        fewer = dissolve(fit) if spare > 0 and len(fit.sizes) <= FEW else None
        if fewer is None and spare > 0:
            most = min(max(len(fit.sizes) // 3, 1), spare)
            fewer = merge(fit.clusters, judge.odds(fit), most, -np.inf if count else 0)
        if fewer is None:
            return cloud.settle(fit.clusters, 2, least=least)
        clusters = fewer


def resize(cloud: Cloud, judge: Judge, fit: Fit, count: int) -> Fit:
    """Exactly `count` clusters, by the likeliest splits or mergers. Strays take up none."""
    least = 3 if len(cloud) >= 5 * count else 1
    while True:
        if len(fit.sizes) > 1 and fit.sizes.min() < least:
            fit = cloud.fit(without(fit, int(fit.sizes.argmin())))
        elif len(fit.sizes) < count:
            odds, side = try_splits(cloud, judge, fit)
            parts = np.bincount(fit.clusters, side)
            odds[np.minimum(parts, fit.sizes - parts) < least] = np.inf
            if np.isinf(odds.min()):
                return cloud.fit(
                    ward(fit.phone_view(), count, evenly(len(cloud), 10 * count + 2000))
                )
            chosen = np.argsort(odds)[: -(-(count - len(odds)) // 2)]
            moved = side & np.isin(fit.clusters, chosen[np.isfinite(odds[chosen])])
            fit = cloud.fit(renumber(fit.clusters + len(odds) * moved))
        else:
            return descend(cloud, judge, fit.clusters, count)


def pieces(view: np.ndarray, fit: Fit | None, anchors: int, rng: np.random.Generator) -> np.ndarray:
    """Many small clusters. The worst-fitting recordings are always anchors: rare phones' are."""
    total, found = len(view), len(fit.sizes) if fit else 0
    count = max(min(total // PIECE, max(PIECES, 3 * found)), min(total, FEW))
    rank = rng.random(total)
    if fit:
        rank[np.argsort(-fit.misfits)[: anchors // 8]] = -1
    rows = np.sort(np.argsort(rank)[: max(anchors, min(5 * count, 3 * anchors))])
    return ward(view * np.asarray(rng.uniform(0.8, 1.2, view.shape[1]), np.float32), count, rows)


def rounds(cloud: Cloud, judge: Judge, anchors: int, seed: int) -> Iterator[np.ndarray]:
    """One chain of groupings, each begun in the space that the one before has learned."""
    rng, fit = np.random.default_rng(seed), None
    for _ in range(ROUNDS):
        view = fit.phone_view() if fit else first_view(cloud)
        fit = descend(cloud, judge, pieces(view, fit, anchors, rng))
        for _ in range(SPLITS):
            odds, side = try_splits(cloud, judge, fit)
            if odds.min() > DOUBTFUL:
                break
            moved = side & (odds <= DOUBTFUL)[fit.clusters]
            finer = cloud.settle(renumber(fit.clusters + len(odds) * moved), 8)
            count, fit = len(fit.sizes), descend(cloud, judge, finer.clusters)
            if len(fit.sizes) == count:
                break
        yield fit.clusters


def most_agreed(groupings: np.ndarray) -> np.ndarray:
    """The grouping that is most like all the others; the last of equals."""
    agreement = [round(sum(nmi(one, other) for other in groupings), 9) for one in groupings]
    return groupings[::-1][np.argmax(agreement[::-1])]
