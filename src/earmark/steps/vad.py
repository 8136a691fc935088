"""Mark each recording's speech frames."""

from __future__ import annotations

from typing import Any

from earmark.files.audio.recordings import Reader
from earmark.files.bundle import Bundle, pack
from earmark.methods.frontend.frames import framing
from earmark.methods.frontend.vad import speech_mask


def detect_speech(
    source: dict[str, Any], window_ms: float, overlap: float, range_db: float
) -> Bundle:
    reader, (window, hop) = Reader(**source), framing(window_ms, overlap)
    masks = [speech_mask(samples, window, hop, range_db) for samples in reader]
    return reader.bundle() | pack(masks)
