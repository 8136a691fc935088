"""The search's moves: cut into many small clusters, merge pairs, dissolve a false cluster."""

from __future__ import annotations

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from earmark.methods.channel.metric import Fit, distances, means, renumber
from earmark.methods.voices.hierarchy import cut

FAINT = 0.3  # how strongly phones show in the recordings of a false cluster
LEAST_GAIN = 0.1


def ward(points: np.ndarray, count: int, rows: np.ndarray) -> np.ndarray:
    """Ward's clusters of the points at `rows`; the other points join the nearest."""
    if min(count, len(rows)) < 2:
        return np.zeros(len(points), int)
    chosen = points[rows].astype(np.float32)
    condensed = np.sqrt(squareform(distances(chosen, chosen), checks=False))
    found = cut(hierarchy.linkage(condensed, "ward"), min(count, len(rows)))
    clusters = distances(points, means(chosen, found)).argmin(axis=1)
    clusters[rows] = found
    return clusters


def merge(clusters: np.ndarray, odds: np.ndarray, most: int, above: float) -> np.ndarray | None:
    """Join up to `most` pairs that prefer each other, with log-odds `above` the bar."""
    partner, best = odds.argmax(axis=1), odds.max(axis=1)
    own = np.arange(len(odds))
    pairs = own[(partner[partner] == own) & (own < partner) & (best > above)]
    pairs = pairs[np.argsort(-best[pairs], kind="stable")[:most]]
    own[partner[pairs]] = pairs
    return renumber(own[clusters]) if len(pairs) else None


def without(fit: Fit, cluster: int) -> np.ndarray:
    """The members of `cluster` go each to the nearest other one."""
    gaps = distances(fit.points, fit.centres)
    gaps[:, cluster] = np.inf
    return renumber(np.where(fit.clusters == cluster, gaps.argmin(axis=1), fit.clusters))


def dissolve(fit: Fit) -> np.ndarray | None:
    """Break up a cluster that is a copy in small of all the others.

    Very quiet recordings, or one noisy voice, gather across phones. No merger can mend that.
    """
    sizes, clusters, centres = fit.sizes, fit.clusters, fit.centres
    if len(sizes) < 3:
        return None
    others = (sizes.sum() - sizes)[:, None]
    middles = ((sizes @ centres - sizes[:, None] * centres) / others).astype(np.float32)
    spread = means(np.vecdot(fit.residuals, fit.residuals), clusters) + 1e-9
    scale = np.sqrt(np.average(spread, weights=sizes) / spread)[clusters, None]
    reach = fit.residuals @ centres.T - np.vecdot(fit.residuals, middles[clusters])[:, None]
    start = np.log(sizes / others) - FAINT**2 / 2 * distances(middles, centres)
    np.fill_diagonal(start, -np.inf)
    chances = np.exp(np.minimum(FAINT * scale * reach + start[clusters], 10)).sum(axis=1)
    gains = means(np.log(chances + np.exp(-10)), clusters) * (sizes > 5)
    return without(fit, int(gains.argmax())) if gains.max() > LEAST_GAIN else None
