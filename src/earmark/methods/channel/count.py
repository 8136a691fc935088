"""From the search's groupings to one answer: at its own count, or at the user's."""

from __future__ import annotations

import numpy as np

from earmark.methods.channel import consensus
from earmark.methods.channel.confidence import DISTINCT, merger_odds, stands
from earmark.methods.channel.metric import Cloud, Fit, means, renumber
from earmark.methods.channel.pairs import Judge
from earmark.methods.channel.search import most_agreed, resize

CLEAR = -2  # log-odds of being one phone
FEW_VOICES = 15  # recordings; larger clusters may be halves of one phone's many voices
ONE_VOICE = 0.75  # of the spread of all recordings' pitch
MUCH_LIKELIER = 0.4  # log-likelihood per recording
VOTE_ANCHORS = 800


def at_own_count(cloud: Cloud, judge: Judge, groupings: np.ndarray) -> Fit:
    """The most agreed grouping. Unless some two large clusters clearly differ, they are one phone:
    with few clusters, there is little to show what varies within one."""
    fit = cloud.fit(most_agreed(groupings))
    large = np.flatnonzero(stands(judge, fit) & (fit.sizes > FEW_VOICES))
    odds = judge.odds(fit)[np.ix_(large, large)][np.triu_indices(len(large), 1)]
    if len(large) < 2 or (odds < CLEAR).any():
        return fit
    return cloud.fit(renumber(np.where(np.isin(fit.clusters, large), large[0], fit.clusters)))


def _has_one_user_each(judge: Judge, fit: Fit) -> bool:
    pitch = judge.views["pitch"][:, 0]
    within = pitch - means(pitch, fit.clusters)[fit.clusters]
    return bool(np.abs(within).mean() < ONE_VOICE * np.abs(pitch).mean())


def at_given_count(
    cloud: Cloud, judge: Judge, groupings: np.ndarray, count: int, seed: int
) -> tuple[Fit, np.ndarray]:
    """Exactly `count` clusters, and other groupings to check them against."""
    found, rng = at_own_count(cloud, judge, groupings), np.random.default_rng(seed)
    is_near = abs((found.sizes > 2).sum() - count) <= max(1, count / 10)
    is_clear = is_near and np.median(merger_odds(judge, found)) < DISTINCT
    found = resize(cloud, judge, found, count)
    if is_clear or count == 1:
        return found, groupings
    rows = np.sort(rng.permutation(len(cloud))[: max(VOTE_ANCHORS, 5 * count)])
    clusters, votes = consensus.vote(cloud, count, rows, rng)
    is_likelier = cloud.fit(clusters).likelihood() > found.likelihood() + MUCH_LIKELIER
    if not is_likelier and not (len(cloud) >= 5 * count and _has_one_user_each(judge, found)):
        return found, groupings
    for _ in range(2):
        clusters, more = consensus.vote(cloud, count, rows, rng, clusters)
        votes = np.vstack([votes, more])
    return cloud.fit(clusters), votes
