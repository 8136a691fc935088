"""The whole method, from recordings' measures to clusters with a confidence."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from earmark.methods.channel.cepstra import cepstra, live_band
from earmark.methods.channel.confidence import member_evidence, merger_odds, other_counts, stands
from earmark.methods.channel.copies import originals
from earmark.methods.channel.count import at_given_count, at_own_count
from earmark.methods.channel.metric import Cloud
from earmark.methods.channel.odds import ODDS
from earmark.methods.channel.pairs import Judge
from earmark.methods.channel.search import rounds
from earmark.methods.channel.spectra import Measures
from earmark.methods.channel.splits import try_splits

CHAINS = 2
SHORTEST = 0.3  # seconds
FAINTEST = -66  # dB full scale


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

    def place(self, groupings: np.ndarray, count: int | None, least: float, seed: int) -> Placement:
        """Recordings whose confidence is under `least` are left unassigned."""
        if len(self.rows) < 2:
            nowhere = np.full(len(self.stand_in), -1)
            return Placement(nowhere, nowhere, np.zeros(len(nowhere)), [])
        with threadpool_limits(1):
            if count:
                fit, groupings = at_given_count(
                    self.cloud, self.judge, groupings, min(count, len(self.rows)), seed
                )
            else:
                fit = at_own_count(self.cloud, self.judge, groupings)
            unity = try_splits(self.cloud, self.judge, fit)[0]
            evidence = member_evidence(self.judge, fit, groupings, unity)
        chance = expit(ODDS["member_given_count" if count else "member"](evidence))
        chance = np.minimum(chance, 0.999) * (fit.sizes > 1)[fit.clusters]
        if not count:
            most = expit(-merger_odds(self.judge, fit)) * stands(self.judge, fit)
            most *= 1 - expit(-unity) / 2  # were it two phones, up to half would be misplaced
            chance = np.minimum(chance, most[fit.clusters])
        kept = (chance >= least) & (chance > 0)
        sizes = np.bincount(fit.clusters, kept)
        order = np.argsort(np.argsort(-sizes, kind="stable"))
        others = other_counts(self.judge, fit, unity, np.where(sizes, order, -1))
        nearest = np.append(order[fit.clusters], -1)[self.stand_in]
        kept, chance = (np.append(values, 0)[self.stand_in] for values in (kept, chance))
        return Placement(np.where(kept, nearest, -1), nearest, chance, others)
