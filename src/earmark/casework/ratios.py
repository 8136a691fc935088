"""From a comparison's score to a bounded likelihood ratio, and from that to words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

SOFT = 4  # scores far beyond this count by their logarithm
PROPOSITIONS = (
    "The two recordings were made with one recording chain.",
    "They were made with two different chains, of the kind that the calibration was made with.",
)
# ENFSI's guideline for evaluative reporting (2015): the least ratio for each degree of support.
SCALE = {
    2: "weak",
    10: "moderate",
    100: "moderately strong",
    1000: "strong",
    10_000: "very strong",
    1_000_000: "extremely strong",
}
SIDES = ("two chains rather than one", "one chain rather than two")
WORDS = np.array(
    [
        ["no support for either", *(f"{degree} support for {side}" for degree in SCALE.values())]
        for side in SIDES
    ],
    object,
)


@dataclass(frozen=True)
class Ratios:
    slope: float
    offset: float
    lowest: float
    highest: float

    def log10(self, scores: np.ndarray) -> np.ndarray:
        return np.clip(self.slope * softened(scores) + self.offset, self.lowest, self.highest)


def softened(scores: np.ndarray) -> np.ndarray:
    return np.arcsinh(scores / SOFT)


def verbal(logs: np.ndarray | float) -> Any:
    """The words for each log10 ratio, and "" for NaN. One ratio gives one string."""
    degrees = np.searchsorted(np.log10(list(SCALE)), np.abs(logs), "right")
    return np.where(np.isnan(logs), "", WORDS[np.greater(logs, 0).astype(int), degrees]).tolist()
