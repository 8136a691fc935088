"""Which seized handset made each exhibit, if any."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from earmark.methods.channel.metric import distances, means, renumber
from earmark.methods.channel.weights import Evidence
from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.ties.likeness import LEAST_GAP, Groups, Likeness
from earmark.methods.ties.odds import MOST_CHANCE, shipped

DECIDED = 2 / 3  # the least chance at which an answer is given
NONE, UNDECIDED = -1, -2
FOLDS = 5
PASSES = 3
FAR = 4.0  # a squared distance, in those of a typical member, at which a rival is none
NARROWBAND = 0.25  # of 8 kHz, lost
FEW = 3  # recordings


class Trial(NamedTuple):
    """For each reference, the answer that it gets as an exhibit."""

    held_out: np.ndarray  # against the other references; UNDECIDED if its handset has no other
    withdrawn: np.ndarray  # against the other handsets alone


def _pinned(
    likeness: Likeness, references: Groups, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Constrained k-means, which learns its metric as it goes: each handset is a cluster that keeps
    its references. Gives for all rows and handsets the log-ratio of the squared distances to the
    nearest rival and to the handset, and the cosine with its references."""
    count, view = start.max() + 1, likeness.views["case"]
    # A cluster starts shared out among the handsets that have several references in it.
    held = references.shares(start).T * references.sizes
    claims = (held.round() >= np.minimum(references.sizes, 2))[start]
    gaps = np.where(claims, distances(view, references.means(view)), np.inf)
    clusters = np.where(claims.any(axis=1), count + gaps.argmin(axis=1), start)
    for _ in range(PASSES):
        clusters[references.rows] = count + references.codes
        names, codes, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
        view, own = likeness.view(codes), (np.arange(len(codes)), codes)
        # To each centre's predictive distribution, with the recording itself left out.
        gaps = distances(view, means(view, codes)) * sizes / (sizes + 1) + LEAST_GAP
        inflation = (sizes + 1) / np.maximum(sizes - 1, 1)
        gaps[own] = np.where(sizes[codes] > 1, gaps[own] * inflation[codes], FAR)
        clusters = names[gaps.argmin(axis=1)]
    nearest, second = np.sort(np.c_[gaps, np.full(len(gaps), FAR)], axis=1)[:, :2].T[:, :, None]
    gaps = gaps[:, names >= count]
    margins = np.log(np.where(gaps == nearest, second, nearest) / gaps)
    return margins, unit_rows(view) @ unit_rows(references.means(view)).T


def handset_evidence(likeness: Likeness, rows: np.ndarray, references: Groups) -> Evidence:
    """Of each exhibit alone, and of the exhibits that it is clustered with. Each value has shape
    (rows, handsets)."""
    ladder = likeness.ladder
    evidence: dict[str, np.ndarray] = {}
    company = {"": np.arange(len(rows)), "cluster's ": ladder.clusters[rows]}
    for level, groups in (company | {"finest cluster's ": ladder.rungs[-1][rows]}).items():
        codes = renumber(groups)
        found = likeness(Groups(rows, codes), references)
        evidence |= {level + name: values[codes] for name, values in found.items()}
    # References of two handsets in one cluster show that the cluster is not one phone.
    others = evidence["together"].sum(axis=1, keepdims=True) - evidence["together"]
    evidence["others together"] = others
    for name, start in (("own count", ladder.clusters), ("high count", ladder.rungs[-2])):
        margins, cosines = (values[rows] for values in _pinned(likeness, references, start))
        evidence |= {f"{name}'s margin": margins.clip(-1, 1), f"{name}'s cosine": cosines}
        evidence[f"{name}'s choice"] = 1.0 * (margins > 0)
        evidence[f"{name}'s choice among others"] = (margins > 0) * others.clip(max=1)
    # References in a cluster of their own are more often cut off from their exhibits.
    exhibits = np.delete(ladder.clusters, references.rows)
    is_bare = np.bincount(exhibits, minlength=ladder.clusters.max() + 1) < FEW
    evidence["alone"] = np.broadcast_to(references.shares(ladder.clusters) @ is_bare, others.shape)
    return evidence


def handset_odds(likeness: Likeness) -> str:
    """The name of the regression that suits the case's band."""
    return "narrowband handset" if likeness.lost_band > NARROWBAND else "handset"


def handset_chances(
    likeness: Likeness, rows: np.ndarray, known: np.ndarray, handsets: np.ndarray, count: int
) -> np.ndarray:
    """For the ladder's `rows`: shape (rows, count + 1), the last column for none of the handsets.

    `known` are the references' rows, and `handsets` their numbers, below `count`.
    """
    chances = np.zeros((len(rows), count))
    if len(rows) and len(known):
        present, codes = np.unique(handsets, return_inverse=True)
        evidence = handset_evidence(likeness, rows, Groups(known, codes))
        chances[:, present] = expit(shipped()[handset_odds(likeness)](evidence))
    chances *= MOST_CHANCE / np.maximum(chances.sum(axis=1, keepdims=True), MOST_CHANCE)
    return np.column_stack([chances, np.minimum(1 - chances.sum(axis=1), MOST_CHANCE)])


def decide(chances: np.ndarray) -> np.ndarray:
    """A handset's number, NONE or UNDECIDED."""
    best = chances.argmax(axis=1)
    best[best == chances.shape[1] - 1] = NONE
    return np.where(chances.max(axis=1) >= DECIDED, best, UNDECIDED)


def try_references(
    likeness: Likeness, known: np.ndarray, handsets: np.ndarray, count: int
) -> Trial:
    """Cross-validation. The likeness need not be learned again, as no label had a part in it."""

    def answers(folds: np.ndarray) -> np.ndarray:
        found = np.full(len(known), UNDECIDED)
        for fold in np.unique(folds):
            out = folds == fold
            found[out] = decide(
                handset_chances(likeness, known[out], known[~out], handsets[~out], count)
            )
        return found

    turns = np.argsort(np.argsort(handsets, kind="stable")) % FOLDS
    is_alone = np.bincount(handsets, minlength=count)[handsets] < 2
    return Trial(np.where(is_alone, UNDECIDED, answers(turns)), answers(handsets))
