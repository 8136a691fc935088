"""Clusters with their doubts, for recordings that all hold one band."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from earmark.methods.channel import cuts, doubt
from earmark.methods.channel.case import Case
from earmark.methods.channel.cepstra import cepstra
from earmark.methods.channel.count import at_given_count
from earmark.methods.channel.evidence import Pairs
from earmark.methods.channel.sessions import Clips, anchored_sessions
from earmark.methods.channel.spectra import MeasureTable
from earmark.methods.channel.splits import candidates
from earmark.methods.channel.tree import Tree, grow
from earmark.methods.channel.weights import Evidence, Odds, Priors, Weights

MOST_CONFIDENCE = 0.999
STRAYS = 4  # recordings this many times fewer than the smallest cluster's count as no phone
WHOLE = 0.9  # a cluster holds one phone if at least this share of it does


class Search(NamedTuple):
    """All that does not depend on the count."""

    bands: int
    anchors: np.ndarray  # the rows that the tree was grown on
    sessions: np.ndarray  # of every row
    cohesion: np.ndarray  # of each session: the log-odds that its two halves are of one chain
    tree: Tree
    evidence: Evidence  # of each merger

    def case(self, measures: MeasureTable, priors: Priors) -> Case:
        vectors = cepstra(measures, self.bands)
        return Case(vectors, measures.pitch, self.sessions, self.bands, priors.on(self.bands))

    def posterior(self, merger: Odds, deviation: float, seed: int) -> cuts.Posterior:
        log_odds = merger(self.evidence) if self.evidence else np.zeros(0)
        return cuts.posterior(self.tree, log_odds, deviation, seed)


class Answer(NamedTuple):
    clusters: np.ndarray  # (recordings,), from 0
    confidence: np.ndarray  # (recordings,)
    links: np.ndarray  # (clusters, clusters): the chance that two share a phone; 0 on the diagonal
    unity: np.ndarray  # (clusters,): the chance that each holds one phone only
    counts: np.ndarray  # a sample of the number of phones


def search(measures: MeasureTable, bands: int, weights: Weights, anchors: int, seed: int) -> Search:
    vectors, priors = cepstra(measures, bands), weights.priors.on(bands)
    clips = Clips(vectors, measures.seconds, bands, priors)
    rng = np.random.default_rng(seed)
    rows, (sessions, cohesion) = anchored_sessions(clips, weights.odds, anchors, rng)
    case = Case(vectors[rows], measures.pitch[rows], sessions[rows], bands, priors)
    return Search(bands, rows, sessions, cohesion, *grow(Pairs(case)))


def link_chances(evidence: Evidence, link: Odds) -> np.ndarray:
    chances = expit(link(evidence))
    return (chances + chances.T) / 2 * (1 - np.eye(len(chances)))


def _weighed(
    case: Case,
    found: Search,
    clusters: np.ndarray,
    posterior: cuts.Posterior,
    weights: Weights,
    is_given: bool,
) -> Answer:
    odds, sizes, name = weights.odds, np.bincount(clusters), " given count" * is_given
    evidence = doubt.link_evidence(case, found.anchors, clusters, posterior, odds["merger"])
    links = link_chances(evidence, odds[f"link{name}"])
    evidence = doubt.member_evidence(case, clusters, found.cohesion, posterior, links)
    chance = expit(odds[f"member{name}"](evidence))
    # Of two clusters that share a phone, only the larger is that phone's.
    most = 1 - (links * (sizes >= sizes[:, None])).max(axis=1)
    chance = np.minimum(chance, np.minimum(most, MOST_CONFIDENCE)[clusters]) * (sizes > 1)[clusters]

    table = case.mixture(clusters)
    main = table.argmax(axis=1)
    whole = [(table * (cut[main, None] == cut)).sum(axis=1) >= WHOLE for cut in posterior.samples]
    held, least = np.bincount(case.sessions), sizes.min() / STRAYS
    counts = np.array([(np.bincount(cut, held) > least).sum() for cut in posterior.samples]).clip(1)
    return Answer(clusters, chance, links, np.mean(whole, axis=0), counts)


def _with_splits(case: Case, answer: Answer, odds: dict[str, Odds]) -> Answer:
    """Part each cluster that is likelier than not two phones, and so on with its parts; doubt the
    others."""
    clusters, confidence, links, unity, counts = (x.copy() for x in answer)
    waiting = set(range(len(unity)))
    while waiting:
        tried, waiting = waiting, set()
        for members, ways in candidates(case, clusters.copy(), tried):
            chances = {name: float(expit(odds[name](way.evidence))) for name, way in ways.items()}
            best = max(chances, key=chances.__getitem__)
            cluster, side, two = clusters[members[0]], ways[best].side, chances[best]
            minor = side if side.mean() < 0.5 else 1 - side
            moves = (minor > 0.5) & (two > 0.5)
            confidence[members] *= np.where(moves, two * minor, 1 - two * minor)
            counts += np.random.default_rng(len(unity) + cluster).random(len(counts)) < two
            if not moves.any():
                unity[cluster] *= 1 - two
                continue
            clusters[members[moves]] = len(unity)
            waiting |= {cluster, len(unity)}
            copied = np.append(np.arange(len(unity)), cluster)
            links, unity = links[np.ix_(copied, copied)], unity[copied]
            links[cluster, -1] = links[-1, cluster] = 1 - two
    return Answer(clusters, confidence, links, unity, counts)


def answer(
    measures: MeasureTable,
    found: Search,
    weights: Weights,
    count: int | None,
    seed: int,
    own: Answer | None = None,
) -> Answer:
    """`own` is what the same call gave with no count. It saves finding that again."""
    if own and not count:
        return own
    case, odds = found.case(measures, weights.priors), weights.odds
    posterior = found.posterior(odds["merger"], weights.case_deviation, seed)
    if not own:
        clusters = cuts.at_own_count(case, found.tree, posterior)
        own = _with_splits(case, _weighed(case, found, clusters, posterior, weights, False), odds)
    # Where splits reached the count, no cut of the tree can do better.
    if not count or cuts.likeliest(found.tree, posterior).max() + 1 < len(own.unity) == count:
        return own
    clusters = at_given_count(case, found.anchors, found.tree, posterior, count)
    return _weighed(case, found, clusters, posterior, weights, True)._replace(counts=own.counts)
