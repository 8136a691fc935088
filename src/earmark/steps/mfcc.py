"""MFCCs of the speech frames, and their means."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from earmark.files.audio.recordings import Reader
from earmark.files.bundle import Bundle, load, pack, unpack
from earmark.methods.frontend.speech import speech_mfcc


def compute_mfcc(speech: Path, source: dict[str, Any], **settings: Any) -> Bundle:
    reader = Reader(**source)
    pairs = zip(reader, unpack(load(speech)), strict=True)
    frames = [speech_mfcc(samples, mask, **settings) for samples, mask in pairs]
    return {"keys": reader.keys, **pack(frames)}


def average_frames(shard: Path) -> Bundle:
    bundle = load(shard)
    return {"keys": bundle["keys"], "vectors": np.array([x.mean(axis=0) for x in unpack(bundle)])}
