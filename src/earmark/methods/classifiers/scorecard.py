"""A scorecard: a few rules whose whole-number points add up; the class with most points wins."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from earmark.methods.classifiers.base import RuleClassifier
from earmark.methods.classifiers.rules import POINT, Condition, Rule, RuleSet, covers, tightest
from earmark.methods.classifiers.scans import Sorted, best_newton_gain

DAMPING = 10.0  # keeps rules that cover few cases from looking best
MARGIN = 1.3  # how much a further condition must multiply the gain


def _fit_points(
    fired: np.ndarray,
    truth: np.ndarray,
    start: np.ndarray,
    ridge: float,
    free: np.ndarray,
    steps: int,
) -> np.ndarray:
    """Ridge-penalised multinomial regression; only the `free` entries may differ from zero."""

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        points = flat.reshape(start.shape)
        log_p = log_softmax(fired @ points, axis=1)
        slope = fired.T @ (np.exp(log_p) - truth) + ridge * points
        return -np.vdot(truth, log_p) + ridge / 2 * flat @ flat, (slope * free).ravel()

    found = minimize(
        loss, (start * free).ravel(), jac=True, method="L-BFGS-B", options={"maxiter": steps}
    )
    return found.x.reshape(start.shape)


class ScorecardClassifier(RuleClassifier):
    """Rules are added one at a time where the loss falls most, and all points are then refitted.

    There are at most `max_rules`, counting the starting points. Each has at most `max_conditions`
    and gives points to at most `max_classes`.
    """

    def __init__(
        self, max_rules: int = 40, max_conditions: int = 2, max_classes: int = 4, ridge: float = 0.5
    ) -> None:
        self.max_rules, self.max_conditions = max_rules, max_conditions
        self.max_classes, self.ridge = max_classes, ridge

    def _next_rule(self, data: Sorted, truth: np.ndarray, scores: np.ndarray) -> list[Condition]:
        p = np.exp(log_softmax(scores, axis=1))
        among, best = np.ones(len(p), bool), 0.0
        body: list[Condition] = []
        for _ in range(self.max_conditions):
            gain, feature, above, value = best_newton_gain(
                data.order, data.values, among, p - truth, p * (1 - p), DAMPING
            )
            if feature < 0 or gain <= MARGIN * best:
                break
            body.append(data.condition(feature, above, value, among))
            among, best = among & body[-1].holds(data.table), gain
        return tightest(body)

    def learn(self, table: np.ndarray, codes: np.ndarray, classes: int) -> RuleSet:
        data, truth = Sorted(table), np.eye(classes)[codes]
        bodies: list[list[Condition]] = [[]]
        fired, points, free = (
            np.ones((len(table), 1)),
            np.zeros((1, classes)),
            np.ones((1, classes), bool),
        )
        while len(bodies) < self.max_rules:
            body = self._next_rule(data, truth, fired @ points)
            if not body or body in bodies:
                break
            bodies.append(body)
            fired = np.column_stack([fired, covers(body, table)])
            points, free = (
                np.vstack([points, np.zeros(classes)]),
                np.vstack([free, np.ones(classes, bool)]),
            )
            points = _fit_points(fired, truth, points, self.ridge, free, 10)
            free[-1, np.argsort(-np.abs(points[-1]))[self.max_classes :]] = False
            points = _fit_points(fired, truth, points, self.ridge, free, 5)
        whole = np.round(_fit_points(fired, truth, points, self.ridge, free, 100) / POINT) + 0.0
        rules = [
            Rule(body, row.tolist())
            for body, row in zip(bodies, whole, strict=True)
            if row.any() or not body
        ]
        return RuleSet(rules, additive=True)
