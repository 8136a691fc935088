"""IF-THEN rules: the one form in which every classifier predicts, prints and is stored."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

POINT = 0.25  # one scorecard point, in log-odds


class Condition(NamedTuple):
    feature: int
    above: bool
    threshold: float

    def holds(self, table: np.ndarray) -> np.ndarray:
        return (table[:, self.feature] > self.threshold) == self.above

    def words(self, names: Sequence[str]) -> str:
        return f"{names[self.feature]} {'>' if self.above else '<='} {self.threshold:.10g}"


def covers(conditions: Iterable[Condition], table: np.ndarray) -> np.ndarray:
    covered = np.ones(len(table), bool)
    for condition in conditions:
        covered &= condition.holds(table)
    return covered


def between(low: float, high: float) -> float:
    """A short number near the middle of two values, so that a printed rule is the real one."""
    middle = (low + high) / 2
    for digits in range(1, 11):
        if abs((short := float(f"{middle:.{digits}g}")) - middle) < (high - low) / 8:
            return short
    return float(low)


def tightest(conditions: Iterable[Condition]) -> list[Condition]:
    """Without the conditions that others imply."""
    kept: dict[tuple[int, bool], Condition] = {}
    for new in conditions:
        old = kept.setdefault(new[:2], new)
        kept[new[:2]] = (max if new.above else min)(old, new)
    return list(kept.values())


class Rule(NamedTuple):
    """`values` has a number for each class: training cases, or points in a scorecard."""

    conditions: list[Condition]
    values: list[float]


@dataclass
class RuleSet:
    """The first rule that holds decides; or, if `additive`, all that hold add their points."""

    rules: list[Rule]
    additive: bool = False

    def fired(self, table: np.ndarray) -> np.ndarray:
        """Shape (cases, rules)."""
        holds = np.stack([covers(rule.conditions, table) for rule in self.rules], axis=1)
        return holds if self.additive else holds & (holds.cumsum(axis=1) == 1)

    def probabilities(self, table: np.ndarray) -> np.ndarray:
        totals = self.fired(table) @ np.array([rule.values for rule in self.rules], float)
        if self.additive:
            totals = np.exp(POINT * (totals - totals.max(axis=1, keepdims=True)))
        return totals / totals.sum(axis=1, keepdims=True)

    def words(self, features: Sequence[str], classes: Sequence[str]) -> list[str]:
        lines = []
        for conditions, values in self.rules:
            test = "\n  AND ".join(condition.words(features) for condition in conditions)
            if self.additive:
                order = np.argsort(values, kind="stable")[::-1]
                outcome = ", ".join(
                    f"{values[i]:+.0f} for {classes[i]}" for i in order if values[i]
                )
                lines.append(
                    f"IF {test}\n  THEN {outcome}"
                    if test
                    else f"START WITH {outcome or 'no points'}"
                )
            else:
                outcome = (
                    f"{classes[int(np.argmax(values))]} ({max(values):.0f} of "
                    f"{sum(values):.0f} cases)"
                )
                lines.append(f"IF {test}\n  THEN {outcome}" if test else f"OTHERWISE {outcome}")
        return lines

    @classmethod
    def from_plain(cls, rules: list[Any], additive: bool) -> RuleSet:
        """From `vars(rule_set)` after a trip through JSON."""
        return cls(
            [Rule([Condition(*c) for c in tests], values) for tests, values in rules], additive
        )
