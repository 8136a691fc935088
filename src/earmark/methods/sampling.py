"""A sample that needs no random numbers."""

from __future__ import annotations

import numpy as np


def evenly(total: int, most: int, phase: float = 0.5) -> np.ndarray:
    """At most `most` indices below `total`, evenly spread, each at `phase` of its stretch."""
    count = min(total, most)
    return (np.arange(count) * total + int(phase * total)) // max(count, 1)
