"""The channel method's search, and its clusters at the count asked for."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from earmark.errors import too_few
from earmark.files.bundle import Bundle, load
from earmark.methods.channel.answer import Answer, Search
from earmark.methods.channel.method import Found
from earmark.methods.channel.tree import Tree
from earmark.steps.measures import read_corpus


def _stored(number: int, found: Found) -> Bundle:
    """Each value under `NUMBER/GROUP/NAME`."""
    search = found.search._asdict()
    tree, evidence = search.pop("tree")._asdict(), search.pop("evidence")
    groups = {"search": search, "tree": tree, "evidence": evidence, "own": found.own._asdict()}
    return {f"{number}/{group}/{name}": x for group in groups for name, x in groups[group].items()}


def _restored(number: int, stored: Bundle) -> Found:
    def group(name: str) -> Bundle:
        start = f"{number}/{name}/"
        return {key.removeprefix(start): x for key, x in stored.items() if key.startswith(start)}

    search = Search(**group("search"), tree=Tree(**group("tree")), evidence=group("evidence"))
    return Found(search, Answer(**group("own")))


def find_channels(spectra: Sequence[Path], anchors: int, seed: int) -> Bundle:
    _, _, corpus = read_corpus(spectra)
    searches = corpus.search(anchors, seed)
    count = max(int(corpus.place(searches, None, 0, seed).clusters.max()) + 1, 1)
    bundle: Bundle = {"seed": seed, "count": count}
    for number, found in enumerate(searches):
        bundle |= _stored(number, found)
    return bundle


def place_recordings(
    spectra: Sequence[Path], search: Path, devices: int | None, min_confidence: float
) -> Bundle:
    """`clusters` has one row, as the paper's methods have one for each kernel."""
    (shards, _, corpus), found = read_corpus(spectra), load(search)
    if devices and devices > len(shards):
        raise too_few(len(shards), devices)
    searches = [_restored(number, found) for number in range(len(corpus.parts))]
    placed = corpus.place(searches, devices, min_confidence, found["seed"])
    facts = {"given": devices, "estimate": found["count"]}
    return {"keys": shards.keys, **placed._asdict(), "clusters": placed.clusters[None], **facts}
