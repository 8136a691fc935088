"""Which seized handset made each exhibit, if any."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from earmark.methods.channel.weights import Evidence
from earmark.methods.ties.ladder import Groups, Likeness
from earmark.methods.ties.odds import MOST_CHANCE, shipped

DECIDED = 0.7  # the least chance at which an answer is given
NONE, UNDECIDED = -1, -2
FOLDS = 5


class Trial(NamedTuple):
    """For each reference, the answer that it gets as an exhibit."""

    held_out: np.ndarray  # against the other references; UNDECIDED if its handset has no other
    withdrawn: np.ndarray  # against the other handsets alone


def handset_evidence(likeness: Likeness, rows: np.ndarray, references: Groups) -> Evidence:
    """Each value has shape (rows, handsets)."""
    evidence = dict(likeness(Groups(rows, np.arange(len(rows))), references))
    scores = evidence["score"]
    best, second = np.sort(np.pad(scores, ((0, 0), (0, 1))), axis=1)[:, :-3:-1].T[:, :, None]
    evidence["rival"] = np.maximum(np.where(scores == best, second, best), 0)
    # References of two handsets in one cluster show that the cluster is not one phone.
    evidence["others together"] = evidence["together"].sum(1, keepdims=True) - evidence["together"]
    return evidence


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
        chances[:, present] = expit(shipped()["handset"](evidence))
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
    """Cross-validation. Nothing need be learned again, as no label had a part in the likeness."""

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
