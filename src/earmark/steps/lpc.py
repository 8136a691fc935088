"""LPC cepstra of the speech frames."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from earmark.files.audio.recordings import Reader
from earmark.files.bundle import Bundle, load, pack, unpack
from earmark.methods.frontend.speech import speech_lpc


def compute_lpc(speech: Path, source: dict[str, Any], window_ms: float, overlap: float) -> Bundle:
    reader = Reader(**source)
    pairs = zip(reader, unpack(load(speech)), strict=True)
    frames = [speech_lpc(samples, mask, window_ms, overlap) for samples, mask in pairs]
    return {"keys": reader.keys, **pack(frames)}
