"""Cut a long recording at its pauses."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from earmark.methods.frontend.frames import frame_energy
from earmark.methods.samples import RATE, Samples

HOP = RATE // 100
PAUSE_FRAMES = 21
SHORTEST = RATE // 4


def cut_at_pauses(
    samples: Samples, pieces: int | None, seconds: float | None
) -> list[tuple[int, int]]:
    """(start, stop) of `pieces` pieces, or of pieces about `seconds` long, covering all samples.

    Each cut falls at the quietest moment near where an even division would put it.
    """
    count = pieces or (round(len(samples) / RATE / seconds) if seconds else 1)
    count = min(count, len(samples) // SHORTEST)
    if count <= 1:
        return [(0, len(samples))]
    energy = np.convolve(frame_energy(samples, HOP, HOP), np.hanning(PAUSE_FRAMES), "same")
    level = 10 * np.log10(energy + 1e-12)
    step = len(level) / count
    cuts = [0]
    for even in step * np.arange(1, count):
        near = np.arange(
            max(int(even - 0.45 * step), cuts[-1] + int(0.4 * step)), int(even + 0.45 * step)
        )
        cuts.append(int(near[np.argmin(level[near] + 6 * np.abs(near - even) / step)]))
    return list(pairwise([HOP * cut for cut in cuts] + [len(samples)]))
