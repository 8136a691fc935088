"""The whole method, from recordings' measures to clusters with a confidence."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from earmark.channel import consensus
from earmark.channel.cepstra import cepstra, live_band
from earmark.channel.confidence import DISTINCT, member_evidence, merger_odds, other_counts, stands
from earmark.channel.copies import originals
from earmark.channel.metric import Cloud, Fit, renumber
from earmark.channel.odds import ODDS
from earmark.channel.pairs import Judge
from earmark.channel.search import most_agreed, resize, rounds
from earmark.channel.spectra import Measures
from earmark.channel.splits import try_splits

CHAINS = 2
SHORTEST = 0.3  # seconds
FAINTEST = -66  # dB full scale
MUCH_LIKELIER = 0.4  # log-likelihood per recording
CLEAR = -2  # log-odds of being one phone
FEW_VOICES = 15  # recordings; larger clusters may be halves of one phone's many voices
VOTE_ANCHORS = 800


class Placement(NamedTuple):
    """For each recording. `nearest` is its cluster even where `clusters` has -1, unassigned."""

    clusters: np.ndarray
    nearest: np.ndarray
    confidence: np.ndarray
    other_counts: list[tuple[float, list[int]]]


def is_thin(measures: Measures) -> np.ndarray:
    """Too short or too faint to say anything."""
    return (measures.seconds < SHORTEST) | (measures.level < FAINTEST)


class Corpus:
    """The recordings that count as evidence: not thin, and one of each set of copies.

    `rows` are those recordings; `stand_in` is every recording's place among them, or -1.
    """

    def __init__(self, measures: Measures) -> None:
        sound = np.flatnonzero(~is_thin(measures))
        self.stand_in = np.full(len(measures.level), -1)
        self.rows = sound
        if len(sound):
            first, self.stand_in[sound] = np.unique(
                originals(measures.take(sound)), return_inverse=True
            )
            self.rows = sound[first]
            kept = measures.take(self.rows)
            self.band = live_band(kept)
            self.cloud = Cloud(cepstra(kept.spectra, self.band))
            self.judge = Judge(self.cloud, kept)

    def search(self, anchors: int, seed: int, threads: int = 1) -> np.ndarray:
        """Several groupings of `rows`, each with its own number of clusters."""
        if len(self.rows) < 2:
            return np.zeros((1, len(self.rows)), int)

        def chain(number: int) -> list[np.ndarray]:
            return list(rounds(self.cloud, self.judge, anchors, CHAINS * seed + number))

        with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
            by_round = np.stack(list(pool.map(chain, range(CHAINS))), axis=1)
        return by_round.reshape(-1, len(self.rows))

    def estimate(self, groupings: np.ndarray) -> Fit:
        """The search's answer; but one phone, unless some two clusters clearly differ.

        With few clusters there is little to show what varies within a phone.
        """
        fit = self.cloud.fit(most_agreed(groupings))
        major = np.flatnonzero(stands(self.judge, fit) & (fit.sizes > FEW_VOICES))
        odds = self.judge.odds(fit)[np.ix_(major, major)]
        if len(major) < 2 or (odds[np.triu_indices(len(major), 1)] < CLEAR).any():
            return fit
        return self.cloud.fit(
            renumber(np.where(np.isin(fit.clusters, major), major[0], fit.clusters))
        )

    def at_count(self, groupings: np.ndarray, count: int, seed: int) -> tuple[Fit, np.ndarray]:
        """Exactly `count` clusters, and other groupings to check them against."""
        cloud, rng = self.cloud, np.random.default_rng(seed)
        found = cloud.fit(most_agreed(groupings))
        rows = np.sort(rng.permutation(len(cloud))[: max(VOTE_ANCHORS, 5 * count)])
        is_near = len(found.sizes) >= 0.8 * count
        is_clear = is_near and np.median(merger_odds(self.judge, found)) < DISTINCT
        found = resize(cloud, self.judge, found, count)
        if count > 1 and not is_clear:
            clusters, votes = consensus.vote(cloud, count, rows, rng)
            if cloud.fit(clusters).likelihood() > found.likelihood() + MUCH_LIKELIER:
                for _ in range(2):
                    clusters, more = consensus.vote(cloud, count, rows, rng, clusters)
                    votes = np.vstack([votes, more])
                return cloud.fit(clusters), votes
        return found, groupings

    def place(self, groupings: np.ndarray, count: int | None, least: float, seed: int) -> Placement:
        """Recordings whose confidence is under `least` are left unassigned."""
        if len(self.rows) < 2:
            nowhere = np.full(len(self.stand_in), -1)
            return Placement(nowhere, nowhere, np.zeros(len(nowhere)), [])
        with threadpool_limits(1):
            if count:
                fit, groupings = self.at_count(groupings, min(count, len(self.rows)), seed)
            else:
                fit = self.estimate(groupings)
            unity = try_splits(self.cloud, self.judge, fit)[0]
            evidence = member_evidence(self.judge, fit, groupings, unity)
        chance = expit(ODDS["member_given_count" if count else "member"](evidence))
        chance = np.minimum(chance, 0.999) * (fit.sizes > 1)[fit.clusters]
        if not count:
            most = expit(-merger_odds(self.judge, fit)) * stands(self.judge, fit)
            chance = np.minimum(chance, most[fit.clusters])
        kept = (chance >= least) & (chance > 0)
        sizes = np.bincount(fit.clusters, kept)
        order = np.argsort(np.argsort(-sizes, kind="stable"))
        others = other_counts(self.judge, fit, unity, np.where(sizes, order, -1))
        nearest = np.append(order[fit.clusters], -1)[self.stand_in]
        kept, chance = (np.append(values, 0)[self.stand_in] for values in (kept, chance))
        return Placement(np.where(kept, nearest, -1), nearest, chance, others)
