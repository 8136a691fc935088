"""The channel method's measures of each recording, and the timeline of each file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.files.audio.recordings import Reader
from earmark.files.bundle import Bundle, Shards
from earmark.files.inventory import path_of, piece_of
from earmark.methods.channel.method import Corpus
from earmark.methods.channel.spectra import Measures, measure, stack
from earmark.steps.traces import Tracer


def measure_spectra(source: dict[str, Any]) -> Bundle:
    """`mixed` is each recording's chance of holding two chains."""
    reader, tracer, found, mixed = Reader(**source), Tracer(), [], []
    for samples in reader:
        if not piece_of(key := reader.keys[-1]):
            timeline = tracer.add(path_of(key), reader.audio)
        found.append(measure(samples))
        mixed.append(timeline.mixed(*reader.spans[-1]))
    measures = stack(found)._asdict() if found else {}
    return reader.bundle() | tracer.bundle() | measures | {"mixed": np.array(mixed)}


def read_measures(shards: Sequence[Path]) -> tuple[list[str], Measures]:
    table = Shards(shards)
    return table.keys, Measures(*map(table.gather, Measures._fields))


def read_corpus(shards: Sequence[Path]) -> tuple[list[str], Measures, Corpus]:
    keys, measures = read_measures(shards)
    return keys, measures, Corpus(measures, mixed=Shards(shards).gather("mixed"))
