"""MFCCs of the speech frames, and their means."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from earmark.files.audio.recordings import Reader
from earmark.files.bundle import Bundle, load, pack, unpack
from earmark.methods.frontend.frames import framing
from earmark.methods.frontend.mfcc import mfcc, with_deltas


def compute_mfcc(
    speech: Path,
    source: dict[str, Any],
    window_ms: float,
    overlap: float,
    delta_reach: int,
    **shape: Any,
) -> Bundle:
    reader, (window, hop) = Reader(**source), framing(window_ms, overlap)
    frames = [
        with_deltas(mfcc(samples, window, hop, **shape), delta_reach)[mask]
        for samples, mask in zip(reader, unpack(load(speech)), strict=True)
    ]
    return {"keys": reader.keys, **pack(frames)}


def average_frames(shard: Path) -> Bundle:
    bundle = load(shard)
    return {"keys": bundle["keys"], "vectors": np.array([x.mean(axis=0) for x in unpack(bundle)])}
