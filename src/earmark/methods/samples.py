"""What every method takes as sound: mono samples at one rate."""

from __future__ import annotations

from typing import Protocol

import numpy as np

RATE = 16_000


class Samples(Protocol):
    """A NumPy array, or anything else that gives slices of one."""

    def __len__(self) -> int: ...
    def __getitem__(self, where: slice, /) -> np.ndarray: ...
