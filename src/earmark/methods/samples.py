"""What every method takes as sound: mono samples at one rate."""

from __future__ import annotations

from typing import Protocol

import numpy as np

RATE = 16_000
STEP_SAMPLES = 2**11, 2**16  # that show how finely a recording is quantised: a glance, a search
FINE_STEP = 2.0**-15  # of 16 bits: no method asks how much finer a quantisation is


class Samples(Protocol):
    """A NumPy array, or anything else that gives slices of one."""

    def __len__(self) -> int: ...
    def __getitem__(self, where: slice, /) -> np.ndarray: ...


def finest_step(samples: Samples) -> float:
    """The least change from one sample to the next: 1/128 in 8-bit audio; 1 if there is none.

    Resampling hides it, so a decoded file gives the `step` that it saw beforehand.
    """
    if hasattr(samples, "step"):
        return float(samples.step)
    for count in STEP_SAMPLES:
        start = max(len(samples) - count, 0) // 2
        changes = np.abs(np.diff(samples[start : start + count]))
        if (step := float(np.where(changes > 0, changes, 1).min(initial=1))) <= FINE_STEP:
            break
    return step
