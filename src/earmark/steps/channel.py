"""The channel method's search, and its clusters at the count asked for."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.errors import too_few
from earmark.files.bundle import Bundle, load
from earmark.methods.channel.method import Corpus
from earmark.steps.spectra import read_measures


def find_channels(spectra: Sequence[Path], anchors: int, seed: int, threads: int) -> Bundle:
    corpus = Corpus(read_measures(spectra)[1])
    groupings = corpus.search(anchors, seed, threads)
    placed = corpus.place(groupings, None, 0, seed)
    return {"groupings": groupings, "seed": seed, "count": max(int(placed.clusters.max()) + 1, 1)}


def place_recordings(
    spectra: Sequence[Path], search: Path, devices: int | None, min_confidence: float
) -> Bundle:
    """`clusters` has one row, as the paper's methods have one for each kernel."""
    (keys, measures), found = read_measures(spectra), load(search)
    if devices and devices > len(keys):
        raise too_few(len(keys), devices)
    placed = Corpus(measures).place(found["groupings"], devices, min_confidence, found["seed"])
    counts = [int((np.bincount(one) > 2).sum()) for one in found["groupings"]]
    facts = {"given": devices, "estimate": found["count"], "counts": counts}
    return {"keys": keys, **placed._asdict(), "clusters": placed.clusters[None], **facts}
