"""The channel method's measures of each recording, and the timeline of each file."""

from __future__ import annotations

from typing import Any

import numpy as np

from earmark.files.audio.recordings import Reader
from earmark.files.bundle import Bundle
from earmark.files.inventory import path_of, piece_of
from earmark.methods.channel.spectra import measure, stack
from earmark.steps.ahead import Ahead
from earmark.steps.traces import Tracer


def measure_spectra(source: dict[str, Any], ahead: dict[str, str] | None = None) -> Bundle:
    """`mixed` is each recording's chance of holding two chains."""
    reader, tracer, found, mixed = Reader(**source), Tracer(), [], []
    other = Ahead(**ahead or {})
    for samples in reader:
        if not piece_of(key := reader.keys[-1]):
            timeline = tracer.add(path_of(key), reader.audio)
        found.append(measure(samples))
        mixed.append(timeline.mixed(*reader.spans[-1]))
        other.add(samples)
    measures = stack(found)._asdict() if found else {}
    kept = reader.bundle() | tracer.bundle() | other.bundle()
    return kept | measures | {"mixed": np.array(mixed)}
