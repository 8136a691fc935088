"""Whether two sets of recordings hold one voice."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.speakers.odds import Evidence, chance, log_odds
from earmark.methods.speakers.space import identity

USUAL_SCATTER = 0.55  # of one voice's `identity` vectors about their mean
FAINT = 0.03  # a squared distance, or a ratio of two, that cannot be told from 0


class Sums(NamedTuple):
    """What is needed of the vectors of each of several sets. The sums of two sets add."""

    sizes: np.ndarray  # (sets,)
    totals: np.ndarray  # (sets, dimensions)
    squares: np.ndarray  # (sets,), of the vectors' lengths

    def take(self, rows: np.ndarray) -> Sums:
        return Sums(*(field[rows] for field in self))


def add_up(points: np.ndarray, groups: np.ndarray) -> Sums:
    sizes = np.bincount(groups)
    members = np.ones(len(groups)), groups, np.arange(len(groups) + 1)
    totals = sparse.csc_array(members, (len(sizes), len(groups))) @ points
    return Sums(sizes, totals, np.bincount(groups, np.vecdot(points, points)))


def variances(one: Sums, other: Sums, usual: float) -> tuple[np.ndarray, np.ndarray]:
    """For pairs of sets: the squared distance of their true means, and the variance within them.
    `usual` is the prior of the latter, worth one recording."""
    first, second = (x.totals / x.sizes[:, None] for x in (one, other))
    scatter = one.squares - np.vecdot(first, one.totals)
    scatter = scatter + other.squares - np.vecdot(second, other.totals)
    within = (scatter.clip(0) + usual) / (one.sizes + other.sizes - 1) + 1e-12
    between = ((first - second) ** 2).sum(axis=1) - within * (1 / one.sizes + 1 / other.sizes)
    return between.clip(0), within


def likeness(one: Sums, other: Sums) -> np.ndarray:
    """Measures of pairs of sets of `identity` vectors, shape (pairs, measures)."""
    between, within = variances(one, other, USUAL_SCATTER)
    cosine = np.vecdot(unit_rows(one.totals), unit_rows(other.totals))
    doubt = 1 / one.sizes + 1 / other.sizes
    apart = np.sqrt(between + FAINT)
    return np.column_stack([cosine, apart, within, doubt, doubt * cosine, doubt * apart])


def pair_evidence(one: Sums, other: Sums) -> Evidence:
    measures = likeness(one, other)
    return Evidence(np.zeros((len(measures), 0)), measures)


def same_voice(vectors: np.ndarray, sets: np.ndarray, prior: float = 0.5) -> np.ndarray:
    """The chance that two sets hold one voice, for all pairs: shape (sets, sets).

    `vectors` are Earmark's voiceprints, and `sets` numbers each one's set from 0; a negative
    number leaves it out. A set is taken to hold one speaker. One without speech gets `prior`.
    """
    used = np.flatnonzero((sets >= 0) & vectors.any(axis=1))
    found = np.full((sets.max() + 1,) * 2, prior)
    names, codes = np.unique(sets[used], return_inverse=True)
    sums = add_up(identity(vectors[used]), codes)
    for code, name in enumerate(names):
        evidence = pair_evidence(sums.take(np.full(len(names), code)), sums)
        found[name, names] = chance(log_odds("sets", evidence) + np.log(prior / (1 - prior)))
    np.fill_diagonal(found, 1)
    return found
