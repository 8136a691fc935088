"""From the probabilities of a tree's cuts to one answer, at its own count or at the user's."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster
from scipy.optimize import linear_sum_assignment

from earmark.methods.channel.case import Case
from earmark.methods.channel.metric import means, nearest, renumber, ward
from earmark.methods.channel.tree import SHIFT_CHANCES, SHIFTS, Tree
from earmark.methods.sampling import evenly

SAMPLES = 200
CANDIDATES = (0.5, 0.35, 0.65, 0.8)  # a candidate keeps the nodes at least this likely to be whole
WIDE_SHIFTS = np.linspace(-12, 12, 49)  # of the log-odds, among which a given count chooses
STRAY = 4  # under a given count, a cluster this many times smaller than the mean takes up none
MOST_STRAY = 4  # recordings
MOST_WARD = 2000


class Posterior(NamedTuple):
    whole: np.ndarray  # (nodes,): the chance that a node lies within one chain
    samples: list[np.ndarray]  # cuts, as each session's cluster


def posterior(
    tree: Tree, log_odds: np.ndarray, deviation: float, count: int | None, seed: int
) -> Posterior:
    """All of a case's log-odds share an unknown shift, since corpora differ in ways that no pair
    shows. A given count tells that shift."""
    chances = tree.inside(log_odds[:, None] + (WIDE_SHIFTS if count else deviation * SHIFTS))[0]
    whole = tree.marginals(chances)
    if count:
        counts = tree.leaves - whole[tree.leaves :].sum(axis=0)
        best = np.argmin(np.abs(counts - count).round(1) + np.abs(WIDE_SHIFTS) / 1000)
        columns = np.full(SAMPLES, best)
    else:
        columns = np.searchsorted(np.cumsum(SHIFT_CHANCES), (np.arange(SAMPLES) + 0.5) / SAMPLES)
    samples = list(tree.samples(chances[:, columns], np.random.default_rng(seed)))
    return Posterior(whole[:, columns].mean(axis=1), samples)


def chances_right(clusters: np.ndarray, sizes: np.ndarray, samples: list[np.ndarray]) -> np.ndarray:
    """For groups of `sizes` recordings: the share of the samples in which a group's cluster is
    matched with its chain, by the one-to-one matching that defines ACC."""
    right = np.zeros(len(clusters))
    for chains, repeats in zip(*np.unique(samples, axis=0, return_counts=True), strict=True):
        table = np.zeros((clusters.max() + 1, chains.max() + 1))
        np.add.at(table, (clusters, chains), sizes)
        ours, theirs = linear_sum_assignment(table, maximize=True)
        matched = np.full(len(table), -1)
        matched[ours] = theirs
        right += repeats * (matched[clusters] == chains)
    return right / len(samples)


def at_own_count(case: Case, tree: Tree, found: Posterior) -> np.ndarray:
    """The candidate with the highest expected ACC."""
    sizes = np.bincount(case.sessions)
    cuts = [tree.cut(found.whole >= least) for least in CANDIDATES]
    best = max(cuts, key=lambda cut: chances_right(cut, sizes, found.samples) @ sizes)
    return case.settle(best[case.sessions])


def at_given_count(case: Case, tree: Tree, found: Posterior, count: int) -> np.ndarray:
    """Undo the least likely mergers until `count` clusters stand; strays join the nearest."""
    sizes = tree.totals(np.bincount(case.sessions))
    stands = sizes >= min(len(case.sessions) / count / STRAY, MOST_STRAY)
    whole = np.arange(len(sizes)) >= 0
    standing = 1
    for node in np.lexsort((-np.arange(len(sizes)), found.whole)):
        if standing >= count or node < tree.leaves:
            break
        whole[node] = False
        standing += stands[tree.children[node - tree.leaves]].sum() - stands[node]
    if standing < count:
        return _by_ward(case, count)
    tops = tree.tops(whole)[case.sessions]
    kept = stands[tops]
    clusters = renumber(tops[kept])
    joined = nearest(case.session_view, means(case.session_view[kept], clusters))[0]
    joined[kept] = clusters
    return case.settle(joined)


def _by_ward(case: Case, count: int) -> np.ndarray:
    """Where more clusters are asked for than the tree has sessions."""
    rows = evenly(len(case.sessions), max(MOST_WARD, 2 * count))
    found = fcluster(ward(case.session_view[rows]), count, "maxclust") - 1
    clusters = nearest(case.session_view, means(case.session_view[rows], found))[0]
    clusters[rows] = found
    return case.settle(clusters)
