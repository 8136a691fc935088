"""The channel method's measures of each recording."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.files.audio.recordings import Reader
from earmark.files.bundle import Bundle, Shards
from earmark.methods.channel.spectra import Measures, measure, stack


def measure_spectra(source: dict[str, Any]) -> Bundle:
    reader = Reader(**source)
    found = [measure(samples) for samples in reader]
    return reader.bundle() | (stack(found)._asdict() if found else {})


def read_measures(shards: Sequence[Path]) -> tuple[list[str], Measures]:
    table = Shards(shards)
    return table.keys, Measures(*map(table.gather, Measures._fields))
