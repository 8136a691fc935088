"""LPC cepstra of the speech frames."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from earmark.files.audio.recordings import Reader
from earmark.files.bundle import Bundle, load, pack, unpack
from earmark.methods.frontend.frames import framing
from earmark.methods.frontend.lpc import lpc_cepstra


def compute_lpc(speech: Path, source: dict[str, Any], window_ms: float, overlap: float) -> Bundle:
    reader, (window, hop) = Reader(**source), framing(window_ms, overlap)
    pairs = zip(reader, unpack(load(speech)), strict=True)
    frames = [lpc_cepstra(samples, window, hop)[mask] for samples, mask in pairs]
    return {"keys": reader.keys, **pack(frames)}
