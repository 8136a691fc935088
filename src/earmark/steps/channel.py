"""The channel method's search, and its clusters at the count asked for."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.errors import too_few
from earmark.files.bundle import Bundle, load
from earmark.methods.channel.answer import Search
from earmark.methods.channel.tree import Tree
from earmark.steps.spectra import read_corpus


def _stored(found: Search) -> Bundle:
    return {
        "bands": found.bands,
        "anchors": found.anchors.tolist(),
        "sessions": found.sessions.tolist(),
        "cohesion": found.cohesion.tolist(),
        "children": found.tree.children.tolist(),
        "rounds": found.tree.rounds.tolist(),
        "evidence": {name: values.tolist() for name, values in found.evidence.items()},
    }


def _restored(stored: Bundle) -> Search:
    children, rounds = np.array(stored["children"], int).reshape(-1, 2), np.array(stored["rounds"])
    return Search(
        stored["bands"],
        np.array(stored["anchors"]),
        np.array(stored["sessions"]),
        np.array(stored["cohesion"]),
        Tree(len(children) + 1, children, rounds),
        {name: np.array(values) for name, values in stored["evidence"].items()},
    )


def find_channels(spectra: Sequence[Path], anchors: int, seed: int) -> Bundle:
    _, _, corpus = read_corpus(spectra)
    searches = corpus.search(anchors, seed)
    count = max(int(corpus.place(searches, None, 0, seed).clusters.max()) + 1, 1)
    return {"searches": list(map(_stored, searches)), "seed": seed, "count": count}


def place_recordings(
    spectra: Sequence[Path], search: Path, devices: int | None, min_confidence: float
) -> Bundle:
    """`clusters` has one row, as the paper's methods have one for each kernel."""
    (keys, _, corpus), found = read_corpus(spectra), load(search)
    if devices and devices > len(keys):
        raise too_few(len(keys), devices)
    searches = list(map(_restored, found["searches"]))
    placed = corpus.place(searches, devices, min_confidence, found["seed"])
    facts = {"given": devices, "estimate": found["count"]}
    return {"keys": keys, **placed._asdict(), "clusters": placed.clusters[None], **facts}
