"""Fit all of the channel method's weights, and write them into the package."""

import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import training
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax
from threadpoolctl import threadpool_limits
from training import Drawn, Labelled

from earmark.methods.channel import cuts, doubt
from earmark.methods.channel.answer import Search, link_chances, search
from earmark.methods.channel.case import Case
from earmark.methods.channel.cepstra import BANDS, cepstra, layout
from earmark.methods.channel.count import at_given_count
from earmark.methods.channel.metric import means, residuals, tapered
from earmark.methods.channel.sessions import Clips, Joins
from earmark.methods.channel.splits import candidates
from earmark.methods.channel.tree import SHIFT_CHANCES, SHIFTS, Tree
from earmark.methods.channel.weights import FOLDER, TIMES, Evidence, Odds, Priors, Weights, term
from earmark.methods.clustering.metrics import contingency, matches

from common import Bench, main

SIMULATED = {"chain": 0.3, "session": 0.5, "clip": 0.2}  # their share in each covariance
EVERYDAY_SHARE = 0.7  # of the simulated part
TAPER = {"chain": 0.6, "session": 0.6, "clip": 0.8}  # see `metric.tapered`
CODED_SHARE = 0.15  # of sessions that passed through a further codec
CLIP_RIDGE, SESSION_RIDGE = 0.1, 0.05  # dB squared; share of the clip covariance
EXPLANATIONS = 2  # of why two clusters are one chain
ONE_WEIGHT = ("fewness", "session size", "recordings", "lateness")  # whatever the clusters' size
PENALTY = 0.002  # on squared weights of standardised evidence, beside a mean loss
DOUBT_PENALTY = 0.01  # times that, for the small regressions


def _moments(sets: Sequence[Labelled]) -> dict[str, tuple[np.ndarray, int]]:
    """Nested analysis of variance: each estimate, with its degrees of freedom."""
    parts = {name: [] for name in ("clip", "session", "chain", "mean")}
    free, noise = dict.fromkeys(parts, 0), 0
    for one in sets:
        vectors, sizes = cepstra(one.measures, BANDS), np.bincount(one.sessions)
        owner = one.devices[np.unique(one.sessions, return_index=True)[1]]
        sessions = means(vectors, one.sessions)
        chains = means(sessions, owner)
        noise += ((1 - 1 / np.bincount(owner)[owner]) / sizes).sum()
        for name, rows, groups in (
            ("clip", residuals(vectors, one.sessions), len(sessions)),
            ("session", sessions - chains[owner], len(chains)),
            ("chain", chains - chains.mean(axis=0), 1),
            ("mean", chains, 1),
        ):
            parts[name].append(rows)
            free[name] += len(rows) - groups
    rows = {name: np.vstack(found) for name, found in parts.items()}
    found = {name: x.T @ x / max(free[name], 1) for name, x in rows.items()}
    found["session"] -= noise / max(free["session"], 1) * found["clip"]
    found["mean"] = rows["mean"].mean(axis=0)
    return {name: (x, free[name]) for name, x in found.items()}


def fit_priors(sets: Sequence[Labelled]) -> Priors:
    """Each real corpus counts by the root of its degrees of freedom: one cannot rule the rest."""
    real, orders = {x.name: x for x in sets if x.kind == "real"}, layout(BANDS)[1]
    each = [_moments([one]) for one in real.values()]
    everyday, microphones = (
        _moments([x for x in sets if x.kind == kind and not x.name.startswith("siblings")])
        for kind in ("everyday", "microphones")
    )

    def pooled(name: str, share: float) -> np.ndarray:
        simulated = EVERYDAY_SHARE * everyday[name][0] + (1 - EVERYDAY_SHARE) * microphones[name][0]
        values, free = zip(*(moments[name] for moments in each), strict=True)
        if not any(free):
            return simulated
        return share * simulated + (1 - share) * np.average(values, axis=0, weights=np.sqrt(free))

    found = {name: tapered(pooled(name, SIMULATED[name]), orders, TAPER[name]) for name in TAPER}
    codecs = np.vstack(
        [
            means(cepstra(x.measures, BANDS) - cepstra(real[x.name].measures, BANDS), x.speakers)
            for x in sets
            if x.kind == "coded" and x.name in real
        ]
    )
    clip = found["clip"] + CLIP_RIDGE * np.eye(len(orders))
    variances, axes = np.linalg.eigh(found["session"])
    session = (axes * np.maximum(variances, 0)) @ axes.T + SESSION_RIDGE * clip
    session += CODED_SHARE * codecs.T @ codecs / len(codecs)
    return Priors(pooled("mean", SIMULATED["chain"]), found["chain"], session, clip, orders)


Loss = Callable[[np.ndarray, float], tuple[float, np.ndarray, float]]


def fit_odds(
    evidence: Sequence[Evidence],
    loss: Loss,
    start: np.ndarray | None,
    explanations: int = 1,
    unit: float = 0,
) -> tuple[Odds, np.ndarray]:
    """`loss` takes the log-odds and one more parameter, and gives its value and both gradients.
    Returns the odds, and all the parameters with that one first. Evidence is standardised by its
    deviation, or by `unit` if that is more."""
    names = list(evidence[0])
    table = np.column_stack([np.concatenate([one[name] for one in evidence]) for name in names])
    mean, deviation = table.mean(axis=0), np.maximum(table.std(axis=0), unit) + 1e-9
    table = np.column_stack([(table - mean) / deviation, np.ones(len(table))])

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights = values[1:].reshape(-1, explanations)
        sums = table @ weights
        log_odds = np.logaddexp.reduce(sums, axis=1)
        value, by_odds, by_other = loss(log_odds, values[0])
        gradient = table.T @ (np.exp(sums - log_odds[:, None]) * by_odds[:, None])
        value += PENALTY * np.vdot(weights, weights) / 2
        return value, np.append(by_other, gradient + PENALTY * weights)

    if start is None:
        start = np.append(1, np.random.default_rng(0).normal(0, 0.1, table.shape[1] * explanations))
    values = minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5}).x
    weights = values[1:].reshape(-1, explanations)
    slopes = weights[:-1] / deviation[:, None]
    named = dict(zip(names, slopes.round(4).tolist(), strict=True))
    return Odds(named, (weights[-1] - mean @ slopes).round(4).tolist()), values


class Example(NamedTuple):
    """All that one case adds to a regression."""

    evidence: Evidence
    truth: np.ndarray
    share: float = 1  # times its usual weight


def fit_logistic(
    examples: Sequence[Example],
    most: float = np.inf,
    penalty: float = DOUBT_PENALTY,
    unit: float = 0,
) -> Odds:
    """A case counts by the root of its number of examples, as these are far from independent, and
    for `most` at most. `penalty` is a multiple of PENALTY; `unit` is as in `fit_odds`."""
    examples = [one for one in examples if len(one.truth)]
    truth = np.concatenate([one.truth for one in examples])
    sizes, shares = np.array([(len(one.truth), one.share) for one in examples]).T
    weights = np.repeat(np.minimum(sizes**0.5, most) * shares / sizes, sizes.astype(int))
    weights *= 1 / penalty / weights.sum()

    def loss(log_odds: np.ndarray, _: float) -> tuple[float, np.ndarray, float]:
        value = weights @ (np.logaddexp(0, log_odds) - truth * log_odds)
        return value, weights * (expit(log_odds) - truth), 0

    return fit_odds([one.evidence for one in examples], loss, None, unit=unit)[0]


def _fit_joins(cases: Sequence[Drawn], proposed: Sequence[tuple[Joins, Evidence]]) -> Callable:
    """The odds that a join's sides are of one chain, as fitted without any one corpus."""
    examples = []
    for case, (joins, evidence) in zip(cases, proposed, strict=True):
        left, right = joins.sides(np.eye(case.devices.max() + 1)[case.devices])
        same = np.vecdot(left, right) / left.sum(axis=1) / right.sum(axis=1)
        if not case.is_tilted:
            examples.append((case, Example(evidence, same)))
    return cache(
        lambda without: fit_logistic(
            [one for case, one in examples if case.source != without or not case.is_real]
        )
    )


def fit_sessions(cases: Sequence[Drawn], priors: Callable) -> Callable[[str], dict[str, Odds]]:
    on = cache(lambda source, bands: priors(source).on(bands))
    clips = [
        Clips(cepstra(x.measures, x.bands), x.measures.seconds, x.bands, on(x.source, x.bands))
        for x in cases
    ]
    first = [one.neighbours() for one in clips]
    neighbour = _fit_joins(cases, first)
    second = [
        one.sessions(joins, neighbour(case.source)(evidence))
        for case, one, (joins, evidence) in zip(cases, clips, first, strict=True)
    ]
    session = _fit_joins(cases, second)
    return lambda without: {"neighbour": neighbour(without), "session": session(without)}


class Grown(NamedTuple):
    case: Drawn
    search: Search
    merged: np.ndarray  # for each merger, whether the truest cut keeps it


def true_mergers(tree: Tree, sessions: np.ndarray, devices: np.ndarray) -> np.ndarray:
    """The cut with the highest B-cubed precision plus recall."""
    table = tree.totals(contingency(sessions, devices))
    score = (table**2 / table.sum(axis=1)[:, None] + table**2 / table[-1]).sum(axis=1)
    whole = np.ones(len(score), bool)
    for nodes, left, right in tree.upward():
        whole[nodes] = score[nodes] >= score[left] + score[right]
        score[nodes] = np.maximum(score[nodes], score[left] + score[right])
    return tree.tops(whole)[tree.leaves :] >= 0


def fit_merger(grown: Sequence[Grown], start: np.ndarray | None) -> tuple[Odds, np.ndarray]:
    """Maximum conditional likelihood of the truest cuts, with each case's shift integrated out."""
    grown = [one for one in grown if len(one.merged)]
    trees = [one.search.tree for one in grown]
    sizes = np.array([len(tree.children) for tree in trees])
    firsts, leaves = np.cumsum(sizes) - sizes, int(sizes.sum()) + len(trees)
    children = [
        np.where(t.children < t.leaves, first + number, leaves + first - t.leaves) + t.children
        for number, (t, first) in enumerate(zip(trees, firsts, strict=True))
    ]
    forest = Tree(leaves, np.vstack(children), np.concatenate([tree.rounds for tree in trees]))
    merged, owner = np.concatenate([x.merged for x in grown]), np.repeat(range(len(trees)), sizes)
    weights = (sizes + 1) ** -0.5 * [one.case.share for one in grown]
    weights /= weights.sum()

    def loss(log_odds: np.ndarray, deviation: float) -> tuple[float, np.ndarray, float]:
        shifted = log_odds[:, None] + deviation * SHIFTS
        chances, sums = forest.inside(shifted)
        fits = np.add.reduceat(shifted * merged[:, None], firsts) + np.log(SHIFT_CHANCES)
        fits -= sums[leaves + firsts + sizes - 1]
        errors = forest.marginals(chances)[leaves:] - merged[:, None]
        errors *= (weights[:, None] * softmax(fits, axis=1))[owner]
        return -weights @ logsumexp(fits, axis=1), errors.sum(axis=1), errors.sum(axis=0) @ SHIFTS

    # Each weight runs from one value for large clusters to another for two single recordings.
    names = list(grown[0].search.evidence)
    names += [name + TIMES + "fewness" for name in names if name not in ONE_WEIGHT]
    evidence = [{name: term(one.search.evidence, name) for name in names} for one in grown]
    return fit_odds(evidence, loss, start, EXPLANATIONS)


def _split_examples(drawn: Drawn, case: Case, clusters: np.ndarray) -> Iterator[tuple[str, tuple]]:
    """Only simulated cases have phones that share their users, each kind for its own split."""
    for members, ways in candidates(case, clusters, np.unique(clusters)):
        for name, (side, evidence) in ways.items():
            one, other = contingency(side > 0.5, drawn.devices[members]).argmax(axis=1)
            if one == other or (not drawn.is_real and drawn.is_tilted == (name == "tilt")):
                yield name, Example({k: [x] for k, x in evidence.items()}, np.r_[one != other])


def in_right_company(devices: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """In its phone's cluster, as ACC has it, with another of that phone: of two strangers that are
    joined, neither is right."""
    return matches(devices, clusters) & (contingency(clusters, devices)[clusters, devices] > 1)


def _fit_doubts(
    grown: Iterable[Grown], priors: Callable, merger: Callable, is_given: bool
) -> dict[str, Odds]:
    """On answers from weights that had not seen the case's corpus."""
    drafts, links, splits = [], [], defaultdict(list)
    for drawn, found, _ in grown:
        case, (odds, values) = (
            found.case(drawn.measures, priors(drawn.source)),
            merger(drawn.source),
        )
        count = int(drawn.devices.max()) + 1 if is_given else None
        posterior = found.posterior(odds, abs(values[0]), 0)
        if count:
            clusters = at_given_count(case, found.anchors, found.tree, posterior, count)
        else:
            clusters = cuts.at_own_count(case, found.tree, posterior)
        if not (count or drawn.is_coded):
            for name, example in _split_examples(drawn, case, clusters):
                splits[name].append(example)
        if not drawn.is_tilted:
            evidence = doubt.link_evidence(case, found.anchors, clusters, posterior, odds)
            phones = contingency(clusters, drawn.devices).argmax(axis=1)
            pairs, same = np.triu_indices(len(phones), 1), phones[:, None] == phones
            listed = {k: np.broadcast_to(x, same.shape)[pairs] for k, x in evidence.items()}
            links.append(Example(listed, same[pairs], drawn.share))
            drafts.append((case, clusters, posterior, evidence, found.cohesion, drawn))
    link, name = fit_logistic(links), " given count" * is_given
    members = []
    for case, clusters, posterior, evidence, cohesion, drawn in drafts:
        chances = link_chances(evidence, link)
        evidence = doubt.member_evidence(case, clusters, cohesion, posterior, chances)
        kept, right = np.bincount(clusters)[clusters] > 1, in_right_company(drawn.devices, clusters)
        members.append(Example({k: x[kept] for k, x in evidence.items()}, right[kept], drawn.share))
    fitted = {f"link{name}": link, f"member{name}": fit_logistic(members)}
    return fitted | {name: fit_logistic(examples) for name, examples in splits.items()}


def fit(sets: Sequence[Labelled]) -> Weights:
    """What is fitted on another part's output gets it from weights that left that corpus out."""

    @cache
    def priors(without: str) -> Priors:
        return fit_priors([x for x in sets if x.source != without or x.kind in training.SIMULATED])

    def grow(case: Drawn) -> Grown:
        weights = Weights(priors(case.source), joins(case.source), 0, {})
        found = search(case.measures, case.bands, weights, len(case.devices), 0)
        chains = case.devices * (not case.is_tilted)
        return Grown(case, found, true_mergers(found.tree, found.sessions, chains))

    with threadpool_limits(1):
        cases = [case for case in training.cases(sets) if len(case.devices) > 1]
        joins = fit_sessions(cases, priors)
        grown = [grow(case) for case in cases]
        odds, values = fit_merger(grown, None)

        @cache
        def merger(without: str) -> tuple[Odds, np.ndarray]:
            kept = [x for x in grown if x.case.source != without or not x.case.is_real]
            return fit_merger(kept, values)

        doubts = partial(_fit_doubts, grown, priors, merger)
        fitted = joins("") | {"merger": odds} | doubts(False) | doubts(True)
    sources = {x.source for x in sets} | {"microphones", "noise"}
    provenance = {
        "script": "benchmarks/fit_channel.py",
        "commit": subprocess.check_output(["git", "describe", "--always", "--dirty"], cwd=FOLDER)
        .decode()
        .strip(),
        "data": [credit for name, credit in training.CREDITS.items() if name in sources],
        "simulators": ["earmark simulate", "benchmarks/make_case.py", "benchmarks/make_corpus.py"],
        "cases": len(grown),
    }
    return Weights(priors(""), fitted, round(abs(values[0]), 4), provenance)


def ship(bench: Bench) -> None:
    """priors.npz and weights.json, from all the data"""
    fit(list(training.recordings(bench))).save(FOLDER)


if __name__ == "__main__":
    main(ship)
