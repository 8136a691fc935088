"""The papers' front end for one recording, in the config's terms."""

from __future__ import annotations

from typing import Any

import numpy as np

from earmark.methods.frontend.frames import framing
from earmark.methods.frontend.lpc import lpc_cepstra
from earmark.methods.frontend.mfcc import mfcc, with_deltas
from earmark.methods.samples import Samples


def speech_mfcc(
    samples: Samples,
    mask: np.ndarray,
    window_ms: float,
    overlap: float,
    delta_reach: int,
    **shape: Any,
) -> np.ndarray:
    """MFCCs, with deltas and double deltas, of the frames that `mask` marks."""
    return with_deltas(mfcc(samples, *framing(window_ms, overlap), **shape), delta_reach)[mask]


def speech_lpc(samples: Samples, mask: np.ndarray, window_ms: float, overlap: float) -> np.ndarray:
    return lpc_cepstra(samples, *framing(window_ms, overlap))[mask]
