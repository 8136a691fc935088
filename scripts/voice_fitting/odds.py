"""Fit the odds and confidences of voices, on cases drawn from held-out speakers."""

from __future__ import annotations

import itertools
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from earmark.methods.clustering.metrics import matches
from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.speakers import grouping, sets, voiceprint
from earmark.methods.speakers.known import KnownVoices
from earmark.methods.speakers.odds import Evidence, Regression
from earmark.methods.speakers.space import identity

CASES = 1000
# The trials of one case lean on each other, so the questions about whole cases are shrunk more.
INVERSE_PENALTY = {
    "merger": 0.03,
    "count given": 0.03,
    "count estimated": 0.03,
    "known": 0.3,
    "sets": 0.3,
}


class Pool(NamedTuple):
    """Voiceprints of held-out speakers, of one corpus under one kind of conditions."""

    vectors: np.ndarray
    seconds: np.ndarray
    speakers: np.ndarray

    def draw(self, rng: np.random.Generator, people: int) -> Pool:
        """A case of so many people, with even or uneven shares of the recordings. In half of the
        cases they are the people most like one of them, as in a family or a gang of peers."""
        cast = rng.permutation(np.unique(self.speakers))
        if rng.random() < 0.5:
            means = unit_rows(
                np.array([identity(self.vectors[self.speakers == x]).mean(0) for x in cast])
            )
            cast = cast[np.argsort(-means @ means[0])]
        usual, unevenness = (
            2 ** rng.uniform(1.5, 5 if people > 4 else 6.5),
            rng.choice([0.1, 0.4, 0.8]),
        )
        rows = np.concatenate(
            [
                rng.permutation(np.flatnonzero(self.speakers == who))[
                    : max(round(usual * rng.lognormal(0, unevenness)), 2 if people < 3 else 1)
                ]
                for who in cast[:people]
            ]
        )
        codes = np.unique(self.speakers[rows], return_inverse=True)[1]
        return Pool(self.vectors[rows], self.seconds[rows], codes)


Trials = list[tuple[Evidence, np.ndarray, np.ndarray]]  # with each trial's truth and weight


def regress(question: str, trials: Trials) -> Regression:
    table = np.vstack([evidence.table() for evidence, _, _ in trials])
    truth, weights = (np.concatenate([trial[i] for trial in trials]) for i in (1, 2))
    low, high = np.quantile(table, [0.002, 0.998], axis=0).round(4)
    fitted = Regression(low.tolist(), high.tolist(), [])
    line = LogisticRegression(C=INVERSE_PENALTY[question], solver="newton-cholesky")
    line.fit(fitted.terms(table)[:, :-1], truth, weights)
    return fitted._replace(weights=np.append(line.coef_, line.intercept_).round(3).tolist())


def merger_trials(
    hierarchy: grouping.Hierarchy, evidence: Evidence, speakers: np.ndarray
) -> Trials:
    """The truth of a merger is whether its branches have one commonest speaker. The last ones,
    among which the count is decided, weigh most."""
    mixes = list(np.eye(speakers.max() + 1)[speakers[hierarchy.anchors]])
    truth = []
    for left, right in hierarchy.tree[:, :2].astype(int):
        truth.append(float(mixes[left].argmax() == mixes[right].argmax()))
        mixes.append(mixes[left] + mixes[right])
    is_late = np.arange(len(truth))[::-1] < 2 * speakers.max() + 4
    return [(evidence, np.array(truth), np.where(is_late, 1, 0.1))]


def known_trials(rng: np.random.Generator, pool: Pool, is_own: bool) -> Trials:
    """Some speakers are enrolled from some of their recordings. Strangers weigh half."""
    people = np.unique(pool.speakers)
    chosen = rng.permutation(people)[: min(int(2 ** rng.uniform(0, 5)), len(people) * 3 // 4)]
    voices, each = np.full(len(pool.speakers), -1), 2 ** rng.uniform(0.5, 4.3)
    is_enrolled = np.zeros(len(voices), bool)
    for voice, who in enumerate(chosen):
        rows = rng.permutation(np.flatnonzero(pool.speakers == who))
        voices[rows] = voice
        is_enrolled[rows[: min(max(round(each * rng.lognormal(0, 0.4)), 1), len(rows) - 2)]] = True
    known = KnownVoices(pool.vectors[is_enrolled], voices[is_enrolled], is_own)
    asked = np.concatenate(
        [rng.choice(np.flatnonzero(~is_enrolled & kind), 40) for kind in (voices < 0, voices >= 0)]
    )
    best, evidence = known.evidence(pool.vectors[asked], pool.seconds[asked])
    return [(evidence, best == voices[asked], np.full(len(asked), 0.25))]


def set_trials(rng: np.random.Generator, pool: Pool) -> Trials:
    """A set of recordings against one of the same speaker, and against one of another."""
    first, second = (
        rng.permutation(np.flatnonzero(pool.speakers == who))
        for who in rng.permutation(np.unique(pool.speakers))[:2]
    )
    size, other = (min(int(2 ** rng.uniform(0, 4)), len(first) // 2) for _ in range(2))
    parts = first[:size], first[size : size + other], second[:other]
    codes = np.repeat([0, 1, 2], list(map(len, parts)))
    sums = sets.add_up(identity(pool.vectors[np.concatenate(parts)]), codes)
    evidence = sets.pair_evidence(sums.take(np.array([0, 0])), sums.take(np.array([1, 2])))
    return [(evidence, np.array([1, 0]), np.ones(2))]


def fit_odds(pools: list[Pool], recited: Pool, is_own: bool, seed: int) -> dict[str, Regression]:
    """The regressions, on cases drawn from the pools. For a user's embedding, they are fitted on
    the network's embedding alone. `recited` voices teach caution with strangers; in the
    mergers they would make one real voice on several phones count as several."""
    rng, trials, cases = np.random.default_rng(seed), defaultdict(list), []
    if is_own:
        pools = [one._replace(vectors=one.vectors[:, : voiceprint.EMBEDDING]) for one in pools]
    for pool in itertools.islice(itertools.cycle(pools), CASES):
        case = pool.draw(rng, int(2 ** rng.uniform(0, 4.7)))
        hierarchy, evidence = grouping.survey(case.vectors, is_own)
        cases.append((case._replace(vectors=None), hierarchy, evidence))
        trials["merger"] += merger_trials(hierarchy, evidence, case.speakers)
        trials["known"] += known_trials(rng, pool, is_own)
        for _ in range(0 if is_own else 6):
            trials["sets"] += set_trials(rng, pool)
    if not is_own:
        other_rng = np.random.default_rng(seed + 1)
        for _ in range(CASES // len(pools)):
            trials["known"] += known_trials(other_rng, recited, is_own)
            trials["sets"] += [x for _ in range(6) for x in set_trials(other_rng, recited)]
    found = {question: regress(question, some) for question, some in trials.items()}
    trials.clear()
    for case, hierarchy, evidence in cases:
        hierarchy = hierarchy.with_odds(found["merger"].log_odds(evidence))
        for question, count in (
            ("count given", case.speakers.max() + 1),
            ("count estimated", None),
        ):
            if (groups := grouping.divide(hierarchy, count)).any():
                placed = grouping.placement_evidence(hierarchy, groups, case.seconds, is_own)
                weights = np.full(len(groups), len(groups) ** -0.5)
                trials[question].append((placed, matches(case.speakers, groups), weights))
    return found | {question: regress(question, some) for question, some in trials.items()}


def all_odds(pools: list[Pool], recited: Pool, seed: int) -> dict[str, Any]:
    odds: dict[str, Any] = defaultdict(dict)
    for kind, is_own in (("voiceprint", False), ("any embedding", True)):
        for question, regression in fit_odds(pools, recited, is_own, seed).items():
            odds[question][kind] = regression._asdict()
    return odds
