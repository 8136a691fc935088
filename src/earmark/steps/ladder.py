"""A case's exhibits and references, clustered together."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.files.bundle import Bundle, Shards, load
from earmark.methods.channel.spectra import Measures, stack
from earmark.methods.ties.ladder import climb
from earmark.steps.measures import read_measures
from earmark.steps.traces import read_changed, source_measures


def read_case(
    spectra: Sequence[Path], reference_spectra: Sequence[Path]
) -> tuple[list[str], list[str], Measures, np.ndarray]:
    """The keys of the exhibits and of the references; then measures, and chances of holding two
    chains: of the exhibits, the references, and the sources of exhibits that hold several."""
    tables = [Shards(spectra)]
    if any(load(path, "keys")["keys"] for path in reference_spectra):
        tables.append(Shards(reference_spectra))
    keys, known = tables[0].keys, [key for table in tables[1:] for key in table.keys]
    found, mixed = list(map(read_measures, tables)), [table.gather("mixed") for table in tables]
    if sources := source_measures(read_changed(spectra)):
        found.append(stack(sources))
        mixed.append(np.zeros(len(sources)))
    measures = Measures(*map(np.concatenate, zip(*found, strict=True)))
    return keys, known, measures, np.concatenate(mixed)


def cluster_case(
    spectra: Sequence[Path], reference_spectra: Sequence[Path], anchors: int, seed: int
) -> Bundle:
    *_, measures, mixed = read_case(spectra, reference_spectra)
    return climb(measures, anchors, seed, mixed)._asdict()
