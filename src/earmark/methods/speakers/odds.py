"""From measures of the evidence to log-odds, by regressions fitted on held-out speakers."""

from __future__ import annotations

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
        """With a last column of ones."""
        parts = [part for part in self if part is not None]
        return np.column_stack([*parts, np.ones(len(self.relative))])


def log_odds(question: str, evidence: Evidence) -> np.ndarray:
    kind = "any embedding" if evidence.absolute is None else "voiceprint"
    return evidence.table() @ background.record()["odds"][question][kind]


def chance(odds: np.ndarray) -> np.ndarray:
    """Log-odds to a probability that is never quite certain."""
    return np.clip(1 / (1 + np.exp(-np.clip(odds, -30, 30))), 1 - SUREST, SUREST)
