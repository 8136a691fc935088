"""From measures of the evidence to log-odds, by regressions fitted on held-out speakers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earmark.methods.speakers import background

SUREST = 0.995  # the calibration's cases are too few to support more


class Evidence(NamedTuple):
    """Both have shape (trials, measures). `relative` ones mean the same for any embedding;
    `absolute` ones need Earmark's own voiceprint, and are None for another."""

    relative: np.ndarray
    absolute: np.ndarray | None

    def table(self) -> np.ndarray:
        return np.column_stack([part for part in self if part is not None])


class Regression(NamedTuple):
    """Logistic, on the measures and their products. Each measure is held to the range from `low`
    to `high` that it had in the fit, so that no product is extrapolated."""

    low: Sequence[float]
    high: Sequence[float]
    weights: Sequence[float]

    def terms(self, table: np.ndarray) -> np.ndarray:
        """Products of two among the measures, scaled to run from -1 to 1, and a constant."""
        scaled = (2 * (table - self.low) / np.subtract(self.high, self.low) - 1).clip(-1, 1)
        scaled = np.column_stack([scaled, np.ones(len(table))])
        first, second = np.triu_indices(scaled.shape[1])
        return scaled[:, first] * scaled[:, second]

    def log_odds(self, evidence: Evidence) -> np.ndarray:
        return self.terms(evidence.table()) @ self.weights


def log_odds(question: str, evidence: Evidence) -> np.ndarray:
    kind = "any embedding" if evidence.absolute is None else "voiceprint"
    return Regression(**background.record()["odds"][question][kind]).log_odds(evidence)


def chance(odds: np.ndarray) -> np.ndarray:
    """Log-odds to a probability that is never quite certain."""
    return np.clip(1 / (1 + np.exp(-np.clip(odds, -30, 30))), 1 - SUREST, SUREST)
