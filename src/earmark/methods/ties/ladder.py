"""A case's recordings, clustered at several likely counts, and what that says of groups of them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from earmark.methods.channel.cepstra import EDGES, VOICE_BANDS
from earmark.methods.channel.method import Corpus, usual_bands
from earmark.methods.channel.metric import distances, means, renumber
from earmark.methods.channel.scorer import Scorer
from earmark.methods.channel.spectra import Measures
from earmark.methods.channel.weights import Evidence

RUNGS = (0.1, 0.3, 0.5, 0.7, 0.9)  # quantiles of the number of phones
FINEST = 1.4  # times the last of those: a rung that parts even what is likely one phone
LEAST_CHANCE = 0.01  # of a link that the method does not list
SCORE_UNIT = 5.0  # scores well beyond this say little more
LEAST_GAP_DB = 0.3


class Ladder(NamedTuple):
    """No label has a part in it. All but `stand_in` is about the distinct, usable recordings."""

    stand_in: np.ndarray  # each recording's row here, or -1
    clusters: np.ndarray  # (rows,), at the method's own count
    links: np.ndarray  # (clusters, clusters): the chance of one phone; 0 on the diagonal
    rungs: np.ndarray  # (rungs, rows): the clusters at each count, finest last


def climb(measures: Measures, anchors: int, seed: int, mixed: np.ndarray | None = None) -> Ladder:
    corpus = Corpus(measures, mixed=mixed)
    searches = corpus.search(anchors, seed)
    if not searches:
        none = np.zeros(0, int)
        return Ladder(np.full(len(corpus.stand_in), -1), none, np.zeros((0, 0)), none[None])
    own = corpus.place(searches, None, 0, seed)
    clusters = own.nearest[corpus.rows]
    links = np.zeros((clusters.max() + 1,) * 2)
    for a, b, chance in own.links:
        links[a, b] = links[b, a] = chance
    counts, chances = np.array(own.count_chances).T
    likely = counts[np.searchsorted(np.cumsum(chances), RUNGS)]
    wanted = np.ceil([*likely, FINEST * likely[-1]]).astype(int).tolist()
    found = {n: corpus.place(searches, n, 0, seed).nearest[corpus.rows] for n in set(wanted)}
    return Ladder(corpus.stand_in, clusters, links, np.array([found[n] for n in wanted]))


def _shapes(spectra: np.ndarray, bands: int) -> np.ndarray:
    """In bands, less the gain, and scaled so that a distance is a root mean square in dB."""
    pooled = (np.add.reduceat(spectra, EDGES[:-1], axis=1) / np.diff(EDGES))[:, :bands]
    shapes = pooled[:, VOICE_BANDS.start :]
    return (shapes - shapes.mean(axis=1, keepdims=True)) / np.sqrt(shapes.shape[1])


class Groups(NamedTuple):
    """Some of a ladder's `rows`, and the group of each: from 0, with none empty."""

    rows: np.ndarray
    codes: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes)

    def means(self, values: np.ndarray) -> np.ndarray:
        return means(values[self.rows], self.codes)

    def shares(self, clusters: np.ndarray) -> np.ndarray:
        """Of each group in each cluster, shape (groups, clusters)."""
        table = np.zeros((len(self.sizes), clusters.max() + 1))
        np.add.at(table, (self.codes, clusters[self.rows]), 1)
        return table / self.sizes[:, None]


class Likeness:
    """Weighs groups of one case's recordings against each other."""

    def __init__(self, measures: Measures, ladder: Ladder) -> None:
        self.ladder = ladder
        rows, first = np.unique(ladder.stand_in, return_index=True)
        kept = measures.take(first[rows >= 0])
        self.scorer = Scorer.learn(kept, ladder.rungs[-1])
        self.points = self.scorer.project(kept)
        self.pauses, self.speech = (
            _shapes(spectra, usual_bands(kept)) for spectra in kept.spectra.swapaxes(0, 1)
        )

    def gaps(self, one: Groups, other: Groups) -> tuple[np.ndarray, np.ndarray]:
        """In dB, between the groups' mean spectra of speech, and of pauses."""
        speech, pauses = (
            np.sqrt(distances(one.means(x), other.means(x))) for x in (self.speech, self.pauses)
        )
        return speech, pauses

    def _score(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.arcsinh(self.scorer.pair_scores(one, other) / SCORE_UNIT)

    def __call__(self, one: Groups, other: Groups) -> Evidence:
        """That two groups share a phone. Each value has shape (groups of one, of the other)."""
        clusters, links, rungs = self.ladder[1:]
        first, second = one.shares(clusters), other.shares(clusters)
        together = first @ second.T
        on_rungs = [one.shares(rung) @ other.shares(rung).T for rung in rungs]
        link = first @ links @ second.T / np.maximum(1 - together, LEAST_CHANCE)
        finest, centres = renumber(rungs[-1]), other.means(self.points)
        company = self._score(means(self.points, finest), centres)
        speech, pauses = self.gaps(one, other)
        return {
            "together": together,
            "link": (1 - together) * logit(link.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)),
            "likely counts": np.mean(on_rungs[:-1], axis=0),
            "highest count": on_rungs[-2],
            "finest": on_rungs[-1],
            "score": self._score(one.means(self.points), centres),
            "cluster's score": one.shares(finest) @ company,
            "speech gap": np.log(speech + LEAST_GAP_DB),
            "pause gap": np.log(pauses + LEAST_GAP_DB),
            "noise": np.sqrt(np.add.outer(1 / one.sizes, 1 / other.sizes)),
        }
