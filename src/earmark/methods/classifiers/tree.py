"""C4.5 (Quinlan 1993, with the 1996 correction for numeric features)."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from earmark.methods.classifiers.rules import Condition, Rule, RuleSet
from earmark.methods.classifiers.scans import Sorted, information_gains

MOST_DEPTH = 200
CONFIDENCE, MIN_LEAF = 0.25, 2  # Quinlan's defaults


@dataclass
class Node:
    """`test` holds for the cases that go to `low`."""

    test: Condition
    low: Node | None
    high: Node | None


def pessimistic_errors(cases: float, errors: float, confidence: float) -> float:
    """The upper confidence limit on a leaf's errors."""
    if cases == 0:
        return 0.0
    if errors == 0:
        return cases * (1 - confidence ** (1 / cases))
    if errors + 0.5 >= cases:
        return cases
    z, rate = NormalDist().inv_cdf(1 - confidence), (errors + 0.5) / cases
    reach = z * math.sqrt(rate * (1 - rate) / cases + z**2 / (4 * cases**2))
    return cases * (rate + z**2 / (2 * cases) + reach) / (1 + z**2 / cases)


class _Builder:
    """A leaf is None: its class counts follow from the cases that reach it."""

    def __init__(
        self, table: np.ndarray, codes: np.ndarray, classes: int, confidence: float, min_leaf: int
    ) -> None:
        self.data, self.codes, self.classes = Sorted(table), codes, classes
        self.confidence, self.min_leaf = confidence, min_leaf

    def counts(self, among: np.ndarray) -> np.ndarray:
        return np.bincount(self.codes[among], minlength=self.classes)

    def sides(self, test: Condition, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low = test.holds(self.data.table)
        return among & low, among & ~low

    def best_test(self, among: np.ndarray) -> Condition | None:
        """The highest gain ratio among the features of at least average gain."""
        counts = self.counts(among)
        total = counts.sum()
        if counts.max() == total:
            return None
        least = float(max(min(0.1 * total / self.classes, 25), self.min_leaf))
        scan = information_gains(
            self.data.order, self.data.values, among, self.codes, counts, least
        )
        gain = scan[:, 0] - np.log2(np.maximum(scan[:, 3], 1)) / total
        useful = np.flatnonzero(gain > 1e-9)
        if not len(useful):
            return None
        useful = useful[gain[useful] >= gain[useful].mean() - 1e-3]
        share = scan[useful, 2] / total
        split_information = -share * np.log2(share) - (1 - share) * np.log2(1 - share)
        feature = useful[np.argmax(gain[useful] / split_information)]
        return self.data.condition(feature, False, scan[feature, 1], among)

    def grow(self, among: np.ndarray, depth: int = 0) -> Node | None:
        test = self.best_test(among) if depth < MOST_DEPTH else None
        if test is None:
            return None
        low, high = self.sides(test, among)
        return Node(test, self.grow(low, depth + 1), self.grow(high, depth + 1))

    def errors(self, node: Node | None, among: np.ndarray) -> float:
        if node is None:
            counts = self.counts(among).tolist()
            return pessimistic_errors(sum(counts), sum(counts) - max(counts), self.confidence)
        low, high = self.sides(node.test, among)
        return self.errors(node.low, low) + self.errors(node.high, high)

    def prune(self, node: Node | None, among: np.ndarray) -> tuple[Node | None, float]:
        """Replace a subtree by a leaf, or by its larger branch, unless that errs more. Gives what
        is left, and its errors."""
        as_leaf = self.errors(None, among)
        if node is None:
            return None, as_leaf
        low, high = self.sides(node.test, among)
        (left, one), (right, other) = self.prune(node.low, low), self.prune(node.high, high)
        larger = left if np.count_nonzero(low) >= np.count_nonzero(high) else right
        as_is, as_branch = one + other, self.errors(larger, among)
        if as_leaf <= min(as_is, as_branch) + 0.1:
            return None, as_leaf
        if as_branch <= as_is + 0.1:
            return self.prune(larger, among)
        return Node(node.test, left, right), as_is

    def leaves(self, node: Node | None, among: np.ndarray, path: list[Condition]) -> Iterator[Rule]:
        if node is None:
            yield Rule(path, self.counts(among).tolist())
            return
        low, high = self.sides(node.test, among)
        yield from self.leaves(node.low, low, [*path, node.test])
        yield from self.leaves(node.high, high, [*path, node.test._replace(above=True)])


def cut_back(leaves: list[Rule], most: int) -> list[Rule]:
    """A tree's leaves, in order, reduced to `most`: again and again, the two sibling leaves are
    joined whose test puts fewest cases right."""
    leaves = list(leaves)

    def loss(first: int) -> float:
        low, high = leaves[first : first + 2]
        if low.conditions[:-1] != high.conditions[:-1]:
            return math.inf
        return max(low.values) + max(high.values) - np.add(low.values, high.values).max()

    losses = list(map(loss, range(len(leaves) - 1)))
    while len(leaves) > most:
        at = int(np.argmin(losses))
        low, high = leaves[at : at + 2]
        leaves[at : at + 2] = [Rule(low.conditions[:-1], np.add(low.values, high.values).tolist())]
        del losses[at]
        for near in range(max(at - 1, 0), min(at + 1, len(losses))):
            losses[near] = loss(near)
    return leaves


def grow_tree(
    table: np.ndarray,
    codes: np.ndarray,
    classes: int,
    confidence: float = CONFIDENCE,
    min_leaf: int = MIN_LEAF,
    prune: bool = True,
    max_leaves: int | None = None,
) -> RuleSet:
    """Each rule is a leaf, with the tests from the root to it."""
    builder, everything = (
        _Builder(table, codes, classes, confidence, min_leaf),
        np.ones(len(table), bool),
    )
    root = builder.grow(everything)
    root = builder.prune(root, everything)[0] if prune else root
    leaves = list(builder.leaves(root, everything, []))
    return RuleSet(cut_back(leaves, max_leaves) if max_leaves else leaves)
