"""Playable excerpts."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np
import soundfile

from earmark.errors import EarmarkError
from earmark.files.audio.decode import decode
from earmark.files.audio.samples import Span, Unusable
from earmark.methods.frontend.frames import frame_energy
from earmark.methods.samples import RATE
from earmark.report.page import embedded

SECONDS = 3


def excerpt(path: Path, start: float, end: float) -> str:
    """The loudest few seconds between two times, at a level fit for listening, as FLAC."""
    try:
        audio = Span(decode(path), round(start * RATE), round(end * RATE))
    except Unusable:
        raise EarmarkError(f"{path} changed or vanished during the run.") from None
    loudness = np.convolve(frame_energy(audio, RATE, RATE), np.ones(SECONDS), "valid")
    first = int(loudness.argmax()) * RATE if len(audio) > SECONDS * RATE else 0
    samples = audio[first : first + SECONDS * RATE]
    soundfile.write(
        file := io.BytesIO(), samples * (0.7 / (np.abs(samples).max() + 1e-9)), RATE, format="FLAC"
    )
    return embedded("audio/flac", file.getvalue())
