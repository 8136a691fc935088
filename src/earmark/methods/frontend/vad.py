"""Energy-based voice activity detection."""

from __future__ import annotations

import numpy as np

from earmark.methods.frontend.frames import frame_energy
from earmark.methods.samples import Samples


def speech_mask(samples: Samples, window: int, hop: int, range_db: float) -> np.ndarray:
    """True for frames within `range_db` of the loud ones; never all False. Shape (frames,).

    The loudest hundredth is passed over, so that one knock does not silence a recording.
    """
    energy = frame_energy(samples, window, hop)
    rank = int(0.99 * len(energy))
    return energy >= np.partition(energy, rank)[rank] * 10 ** (-range_db / 10)
