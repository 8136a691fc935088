"""From the probabilities of a tree's cuts to one answer."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from earmark.methods.channel.case import Case
from earmark.methods.channel.tree import SHIFT_CHANCES, SHIFTS, Tree

SAMPLES = 200


class Posterior(NamedTuple):
    whole: np.ndarray  # (nodes,): the chance that a node lies within one chain
    samples: list[np.ndarray]  # cuts, as each session's cluster


def posterior(tree: Tree, log_odds: np.ndarray, deviation: float, seed: int) -> Posterior:
    """All of a case's log-odds share an unknown shift: cases differ in ways that no pair shows."""
    chances = tree.inside(log_odds[:, None] + deviation * SHIFTS)[0]
    shifts = np.searchsorted(np.cumsum(SHIFT_CHANCES), (np.arange(SAMPLES) + 0.5) / SAMPLES)
    samples = list(tree.samples(chances[:, shifts], np.random.default_rng(seed)))
    return Posterior(tree.marginals(chances) @ SHIFT_CHANCES, samples)


def chances_right(clusters: np.ndarray, sizes: np.ndarray, samples: list[np.ndarray]) -> np.ndarray:
    """For groups of `sizes` recordings: the share of the samples in which a group's cluster is
    matched with its chain, by the one-to-one matching that defines ACC, and holds
    another recording of that chain."""
    right = np.zeros(len(clusters))
    for chains, repeats in zip(*np.unique(samples, axis=0, return_counts=True), strict=True):
        table = np.zeros((clusters.max() + 1, chains.max() + 1))
        np.add.at(table, (clusters, chains), sizes)
        ours, theirs = linear_sum_assignment(table, maximize=True)
        matched = np.full(len(table), -1)
        matched[ours] = theirs
        right += repeats * ((matched[clusters] == chains) & (table[clusters, chains] > 1))
    return right / len(samples)


def likeliest(tree: Tree, found: Posterior) -> np.ndarray:
    """Each session's cluster: the nodes that are likelier than not one chain."""
    return tree.cut(found.whole >= 0.5)


def at_own_count(case: Case, tree: Tree, found: Posterior) -> np.ndarray:
    return case.settle(likeliest(tree, found)[case.sessions])
