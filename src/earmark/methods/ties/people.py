"""Whether two sets of notes, each of one person, were made on one phone; and when it changed."""

from __future__ import annotations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import betaln, expit, logsumexp

from earmark.methods.channel.weights import Evidence
from earmark.methods.ties.likeness import Groups, Likeness
from earmark.methods.ties.odds import MOST_CHANCE, shipped

LIMITS = 1 - MOST_CHANCE, MOST_CHANCE
STRAY = 0.02  # the share of notes on the wrong side of a change: misplaced, or sent late


def pair_evidence(likeness: Likeness, sets: Groups, people: np.ndarray) -> Evidence:
    """Each value has shape (sets, sets). The more people and phones, the less likely that two
    given sets share one."""
    count, seconds = len(set(people)), sets.means(likeness.seconds)
    return {
        **likeness(sets, sets),
        "few": np.sqrt(np.add.outer(1 / sets.sizes, 1 / sets.sizes)),
        "short": 1 / np.minimum.outer(seconds, seconds).clip(1),
        "people": np.full((len(people),) * 2, np.log(count)),
        "sets of each": np.full((len(people),) * 2, np.log(len(people) / count)),
    }


def same_phone(likeness: Likeness, sets: Groups, people: np.ndarray) -> np.ndarray:
    """Shape (sets, sets). `people` has each set's person. Between two sets of one person the
    voice explains nothing, so a smaller gap tells phones apart."""
    evidence, odds = pair_evidence(likeness, sets, people), shipped()
    is_one = people[:, None] == people
    log_odds = np.where(is_one, odds["one person"](evidence), odds["two people"](evidence))
    chances = expit((log_odds + log_odds.T) / 2)
    # The odds for one person are of sets in different clusters.
    chances = (chances + (1 - chances) * evidence["together"] * is_one).clip(*LIMITS)
    np.fill_diagonal(chances, 1)
    return chances


def within_handsets(same: np.ndarray, handsets: np.ndarray) -> np.ndarray:
    """`same`, held within the Fréchet bounds that each set's chances of the `handsets` imply.

    `handsets` has shape (sets, handsets + 1), the last column for none.
    """
    least, most = np.zeros_like(same), np.minimum.outer(handsets[:, -1], handsets[:, -1])
    for chances in handsets.T[:-1]:
        least = np.maximum(least, np.add.outer(chances, chances) - 1)
        most += np.minimum.outer(chances, chances)
    bounded = same.clip(least, most)
    np.fill_diagonal(bounded, 1)
    return bounded


def join_phones(same: np.ndarray) -> np.ndarray:
    """Each set's phone, from 0: sets are joined while that is on average likelier than not."""
    if len(same) < 2:
        return np.zeros(len(same), int)
    return fcluster(linkage(squareform(1 - same, checks=False), "average"), 0.5, "distance") - 1


def find_change(is_new: np.ndarray) -> tuple[int, float]:
    """For notes on two phones in order of time: how many came before the likeliest change, and the
    chance of one change against the use of both phones side by side, at even prior odds."""
    new, count = int(is_new.sum()), len(is_new)
    early = np.cumsum(is_new)[:-1]
    strays = early + (count - new) - (np.arange(1, count) - early)
    changed = strays * np.log(STRAY) + (count - strays) * np.log1p(-STRAY)
    either_way = logsumexp(changed) - np.log(2 * (count - 1))
    return int(strays.argmin()) + 1, float(expit(either_way - betaln(new + 1, count - new + 1)))
