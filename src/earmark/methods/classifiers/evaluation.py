"""Cross-validation with the six measures of the voice paper's Table 3, as WEKA defines them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from earmark.methods.classifiers.rules import RuleSet

Learner = Callable[[np.ndarray, np.ndarray, int], RuleSet]  # of a table, codes and their number
MEASURES = ("accuracy", "rrse", "coverage", "precision", "recall", "f_score")
COVERAGE_LEVEL = 0.95


def stratified_folds(codes: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each case's fold. Unlike scikit-learn's splitter, it takes classes of any size."""
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    fold = np.empty(len(codes), int)
    fold[shuffled[np.argsort(codes[shuffled], kind="stable")]] = np.arange(len(codes)) % folds
    return fold


def measures(codes: np.ndarray, predicted: np.ndarray, prior: np.ndarray) -> dict[str, float]:
    """In percent, from class probabilities and the training folds' class shares.

    RRSE is the probabilities' error relative to those shares'. Coverage is the share of cases
    whose class is among the likeliest ones that make up 95% of the probability.
    """
    truth, best = np.eye(predicted.shape[1])[codes], predicted.argmax(axis=1)
    own = predicted[np.arange(len(codes)), codes][:, None]
    covered = ((predicted * (predicted > own)).sum(axis=1) < COVERAGE_LEVEL) & (own[:, 0] > 0)
    rrse = np.sqrt(((predicted - truth) ** 2).sum() / max(((prior - truth) ** 2).sum(), 1e-30))
    hits, sizes, calls = (
        np.bincount(x, minlength=predicted.shape[1]) for x in (codes[best == codes], codes, best)
    )
    totals = np.maximum([calls, sizes, (calls + sizes) / 2], 0.5)  # for precision, recall and F
    weighted = hits / totals @ sizes / len(codes)
    values = [(best == codes).mean(), rrse, covered.mean(), *weighted]
    return {
        name: round(100 * float(value), 2) for name, value in zip(MEASURES, values, strict=True)
    }


def cross_validate(
    learn: Learner, table: np.ndarray, codes: np.ndarray, folds: int, seed: int
) -> dict[str, float]:
    """`codes` are class numbers from 0. Every threshold is fitted inside its fold."""
    classes, fold = codes.max() + 1, stratified_folds(codes, folds, seed)
    predicted, prior = np.zeros((2, len(codes), classes))
    for held in (fold == number for number in np.unique(fold)):
        seen, recoded = np.unique(codes[~held], return_inverse=True)
        rules = learn(table[~held], recoded, len(seen))
        predicted[np.ix_(held, seen)] = rules.probabilities(table[held])
        counts = np.bincount(codes[~held], minlength=classes) + 1
        prior[held] = counts / counts.sum()
    return measures(codes, predicted, prior)
