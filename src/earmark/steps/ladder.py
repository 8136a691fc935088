"""A case's exhibits and references, clustered together."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.files.bundle import Bundle, load
from earmark.methods.channel.spectra import Measures
from earmark.methods.ties.ladder import climb
from earmark.steps.spectra import read_measures


def read_case(
    spectra: Sequence[Path], reference_spectra: Sequence[Path]
) -> tuple[list[str], list[str], Measures]:
    """The keys of the exhibits and of the references, and the measures of both in that order."""
    keys, measures = read_measures(spectra)
    if not any(load(path, "keys")["keys"] for path in reference_spectra):
        return keys, [], measures
    known, more = read_measures(reference_spectra)
    return keys, known, Measures(*map(np.concatenate, zip(measures, more, strict=True)))


def cluster_case(
    spectra: Sequence[Path], reference_spectra: Sequence[Path], anchors: int, seed: int
) -> Bundle:
    return climb(read_case(spectra, reference_spectra)[2], anchors, seed)._asdict()
