"""RIPPER (Cohen 1995): rules for each class in turn, from the rarest to the commonest."""

from __future__ import annotations

import math

import numpy as np

from earmark.methods.classifiers.base import RuleClassifier
from earmark.methods.classifiers.rules import Condition, Rule, RuleSet, covers, tightest
from earmark.methods.classifiers.scans import Sorted, best_foil_gain

SURPLUS_BITS = 64
GROWING_SHARE = 2 / 3
Body = list[Condition]


def subset_bits(total: float, chosen: float, chance: float) -> float:
    """Bits to name `chosen` of `total` things, each expected with this `chance`."""
    chance = min(max(chance, 1e-12), 1 - 1e-12)
    return -chosen * math.log2(chance) - (total - chosen) * math.log2(1 - chance)


class _OneClass:
    """Learns the rules that pick the `positive` cases out from `among`."""

    def __init__(
        self,
        data: Sorted,
        among: np.ndarray,
        positive: np.ndarray,
        least: int,
        rng: np.random.Generator,
    ) -> None:
        self.data, self.among, self.positive = data, among, positive & among
        self.least, self.rng = least, rng
        self.false_share = self.positive.sum() / among.sum()
        self.possible = 2 * (int((np.diff(data.values) > 0).sum()) + len(data.values))
        self._covers: dict[tuple[Condition, ...], np.ndarray] = {}

    def covered(self, *bodies: Body) -> np.ndarray:
        found = np.zeros(len(self.among), bool)
        for body in map(tuple, bodies):
            if body not in self._covers:
                self._covers[body] = covers(body, self.data.table) & self.among
            found |= self._covers[body]
        return found

    def bits(self, bodies: list[Body]) -> float:
        """The description length of the rules, and of their exceptions."""
        theory = sum(
            0.5
            * (
                math.log2(k)
                + 2 * math.log2(max(math.log2(k), 1))
                + subset_bits(self.possible, k, k / self.possible)
            )
            for k in map(len, bodies)
        )
        covered = self.covered(*bodies)
        inside, total = int(covered.sum()), int(self.among.sum())
        wrong_in, wrong_out = (
            int((covered & ~self.positive).sum()),
            int((~covered & self.positive).sum()),
        )
        outside, errors = total - inside, wrong_in + wrong_out
        expected_in, expected_out = float(wrong_in), float(wrong_out)
        if inside > outside:
            expected_in = self.false_share * errors
        else:
            expected_out = (1 - self.false_share) * errors
        exceptions = subset_bits(inside, wrong_in, expected_in / max(inside, 1))
        exceptions += subset_bits(outside, wrong_out, expected_out / max(outside, 1))
        return theory + exceptions + math.log2(total + 1)

    def split(self, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        growing = np.zeros_like(cases)
        for side in (cases & self.positive, cases & ~self.positive):
            rows = self.rng.permutation(np.flatnonzero(side))
            growing[rows[: math.ceil(GROWING_SHARE * len(rows))]] = True
        return growing, cases & ~growing

    def grow(self, body: Body, cases: np.ndarray) -> Body:
        body, cases = list(body), cases & self.covered(body)
        while (cases & ~self.positive).any():
            feature, above, value = best_foil_gain(
                self.data.order, self.data.values, cases, self.positive, self.least
            )
            if feature < 0:
                break
            body.append(self.data.condition(feature, above, value, cases))
            cases = cases & body[-1].holds(self.data.table)
        return body

    def prune(self, body: Body, cases: np.ndarray, by_accuracy: bool) -> Body:
        """The best prefix on the pruning cases; the shortest of equals."""

        def worth(length: int) -> float:
            covered = self.covered(body[:length]) & cases
            hits, size = (covered & self.positive).sum(), covered.sum()
            return float(2 * hits - size if by_accuracy else (hits + 1) / (size + 2))

        return body[: max(range(1, len(body) + 1), key=worth)] if body and cases.any() else body

    def extend(self, bodies: list[Body]) -> list[Body]:
        """Add rules until the positives are covered or rules stop paying."""
        bodies, shortest = list(bodies), self.bits(bodies)
        while ((left := self.among & ~self.covered(*bodies)) & self.positive).any():
            growing, pruning = self.split(left)
            body = self.prune(self.grow([], growing), pruning, by_accuracy=False)
            if not body or self.positive[left & self.covered(body)].mean() <= 0.5:
                break
            shortest = min(shortest, bits := self.bits([*bodies, body]))
            if bits > shortest + SURPLUS_BITS:
                break
            bodies.append(body)
        return bodies

    def reduce(self, bodies: list[Body]) -> list[Body]:
        """Delete, last first, each rule that lengthens the description."""
        for index in reversed(range(len(bodies))):
            without = bodies[:index] + bodies[index + 1 :]
            if self.bits(without) <= self.bits(bodies):
                bodies = without
        return bodies

    def optimise(self, bodies: list[Body]) -> list[Body]:
        """Let each rule compete with a replacement and with a revision of itself."""
        for index in range(len(bodies)):
            before, old, after = bodies[:index], bodies[index], bodies[index + 1 :]
            growing, pruning = self.split(self.among & ~self.covered(*before))
            pruning &= ~self.covered(*after)
            rivals = [self.prune(self.grow(start, growing), pruning, True) for start in ([], old)]
            options = [[*before, body, *after] for body in (old, *rivals) if body]
            bodies = min(options, key=lambda option: self.bits(self.reduce(option)))
        return self.reduce(self.extend(bodies))


class RipperClassifier(RuleClassifier):
    """An ordered rule list, grown by FOIL gain, pruned, and optimised by description length."""

    def __init__(self, optimisations: int = 2, min_cases: int = 2, random_state: int = 0) -> None:
        self.optimisations, self.min_cases, self.random_state = (
            optimisations,
            min_cases,
            random_state,
        )

    def learn(self, table: np.ndarray, codes: np.ndarray, classes: int) -> RuleSet:
        data, rng = Sorted(table), np.random.default_rng(self.random_state)
        left, rules = np.ones(len(table), bool), []
        *rarer, commonest = np.argsort(np.bincount(codes), kind="stable")
        for code in rarer:
            if not (left & (codes == code)).any():
                continue
            learner = _OneClass(data, left, codes == code, self.min_cases, rng)
            bodies = learner.extend([])
            for _ in range(self.optimisations):
                bodies = learner.optimise(bodies)
            for body in bodies:
                taken = left & covers(body, table)
                if taken.any():
                    rules.append(
                        Rule(tightest(body), np.bincount(codes[taken], minlength=classes).tolist())
                    )
                    left = left & ~taken
        rest = np.bincount(codes[left] if left.any() else [commonest], minlength=classes)
        return RuleSet([*rules, Rule([], rest.tolist())])
