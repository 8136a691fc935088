"""From a comparison's score to a bounded likelihood ratio."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

SOFT = 4  # scores far beyond this count by their logarithm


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
