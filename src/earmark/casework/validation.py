"""Fit likelihood ratios to labelled scores, and measure how good they are."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from earmark.casework.ratios import Ratios, softened
from earmark.methods.channel.spectra import Measures

REPEATS = 6
MOST_TESTED = 250  # recordings in one fold
MOST_LOG10, BOUND_STEP = 9, 0.01  # the grid on which a bound is sought


class Trials(NamedTuple):
    values: np.ndarray
    same: np.ndarray


def joined(parts: list[Trials]) -> Trials:
    return Trials(*map(np.concatenate, zip(*parts, strict=True)))


def folds(
    devices: np.ndarray, speakers: np.ndarray, rng: np.random.Generator
) -> Iterator[list[tuple[np.ndarray, np.ndarray]]]:
    """For each half of the devices: (training, test) rows that share no device and no speaker."""
    device_half = rng.permutation(devices.max() + 1)[devices] % 2
    for half in (0, 1):
        held = device_half == half
        shared = np.intersect1d(speakers[held], speakers[~held])
        side = rng.permutation(speakers.max() + 1)[speakers] % 2
        tests = [
            held & ((side == part) | ~np.isin(speakers, shared))
            for part in range(2 if len(shared) else 1)
        ]
        yield [
            (np.flatnonzero(~held & ~np.isin(speakers, speakers[test])), np.flatnonzero(test))
            for test in tests
        ]


def held_out_trials(
    features: np.ndarray | Measures,
    learn: Callable[[np.ndarray], Any],
    devices: np.ndarray,
    speakers: np.ndarray,
    seed: int,
) -> list[tuple[Trials, Trials]]:
    """For each repeat, the scores of pairs within each half of the devices.

    `learn` makes a scorer of `features` from some of their rows, which may be none.
    """
    rng, repeats = np.random.default_rng(seed), []

    def score(train: np.ndarray, test: np.ndarray) -> Trials:
        test, scorer = rng.permutation(test)[:MOST_TESTED], learn(train)
        tested = features.take(test) if isinstance(features, Measures) else features[test]
        points, (i, j) = scorer.project(tested), np.triu_indices(len(test), 1)
        return Trials(
            scorer.pair_scores(points, points)[i, j], devices[test[i]] == devices[test[j]]
        )

    for _ in range(REPEATS):
        one, other = (
            joined([score(*fold) for fold in half]) for half in folds(devices, speakers, rng)
        )
        if all(0 < half.same.sum() < len(half.same) for half in (one, other)):
            repeats.append((one, other))
    return repeats


def empirical_bound(logs: np.ndarray, is_true: np.ndarray, repeats: int = 1) -> float:
    """The log10 ratio up to which acting on `logs` always costs less than ignoring them, were one
    more trial of each kind to mislead (Vergeer and others, 2016).

    Trials pooled from `repeats` splits of the same recordings count as those of one split.
    """
    thresholds = np.arange(0, MOST_LOG10, BOUND_STEP)

    def share_misleading(count: np.ndarray, total: int) -> np.ndarray:
        return (count + repeats) / (total + repeats)

    true, false = np.sort(logs[is_true]), np.sort(logs[~is_true])
    missed = share_misleading(np.searchsorted(true, thresholds, "right"), len(true))
    misled = share_misleading(len(false) - np.searchsorted(false, thresholds, "right"), len(false))
    pays = np.logical_and.accumulate(missed + 10**thresholds * misled <= 1)
    return float(thresholds[pays].max(initial=0))


def fit_ratios(scores: Trials, devices: int, repeats: int = 1) -> Ratios:
    """Logistic regression at even odds. Pairs share their phones, so however many there are, no
    ratio passes the number of pairs of phones, or the empirical bound."""
    line = LogisticRegression(class_weight="balanced", solver="newton-cholesky")
    line.fit(softened(scores.values)[:, None], scores.same)
    free = Ratios(
        max(float(line.coef_[0, 0]), 0) / np.log(10),
        float(line.intercept_[0]) / np.log(10),
        -np.inf,
        np.inf,
    )
    logs, most = free.log10(scores.values), devices * (devices - 1) / 2
    bounds = [
        min(empirical_bound(sign * logs, truth, repeats), float(np.log10(most)))
        for sign, truth in ((-1, ~scores.same), (1, scores.same))
    ]
    return replace(free, lowest=-bounds[0], highest=bounds[1])


def error_rates(trials: Trials) -> tuple[np.ndarray, np.ndarray]:
    """Missed and false matches as the threshold rises through the distinct values."""
    steps = np.append(np.unique(trials.values), np.inf)
    below = (
        np.searchsorted(np.sort(trials.values[kind]), steps) / kind.sum()
        for kind in (trials.same, ~trials.same)
    )
    return next(below), 1 - next(below)


def equal_error_rate(trials: Trials) -> float:
    missed, false = error_rates(trials)
    return float(np.interp(0, missed - false, missed))


def cllr(logs: Trials) -> float:
    """The cost of log10 ratios: 0 is perfect, and 1 is as good as always saying 1."""
    costs = np.logaddexp(0, np.where(logs.same, -1, 1) * logs.values * np.log(10)) / np.log(2)
    return float(costs[logs.same].mean() + costs[~logs.same].mean()) / 2


def least_cllr(trials: Trials) -> float:
    """The cost after the best monotone recalibration."""
    weights = 1 / np.where(trials.same, trials.same.sum(), (~trials.same).sum())
    chance = IsotonicRegression(y_min=1e-12, y_max=1 - 1e-12).fit_transform(
        trials.values, trials.same, sample_weight=weights
    )
    return cllr(Trials(np.log10(chance / (1 - chance)), trials.same))
