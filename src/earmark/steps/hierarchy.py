"""Distances between voiceprints, their hierarchy, and its cut."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform

from earmark.casework.voice_set import supervector_items
from earmark.files.bundle import Bundle, Shards, load, unpack
from earmark.methods.clustering.metrics import label_scores
from earmark.methods.resampling import resample
from earmark.methods.voices.cells import block_rows
from earmark.methods.voices.hierarchy import cut, estimate_count, link, silhouettes
from earmark.methods.voices.space import LOCKSTEP, WARPED, Space


def warp_block(series: Path, space: dict[str, Any], part: int, parts: int, threads: int) -> Bundle:
    bundle = load(series)
    first, last = block_rows(bundle["counts"], space["band"], part, parts)
    warper = Space(**space, steps=bundle["steps"])
    return {"distances": warper.warped_rows(unpack(bundle)[first:], last - first, threads)}


def _joined(blocks: Sequence[Path]) -> np.ndarray:
    return np.concatenate([load(block)["distances"] for block in blocks])


def read_items(
    bundle: Bundle, distance: str, vectors: Sequence[Path]
) -> tuple[list[np.ndarray], np.ndarray]:
    """What `distance` compares of each voiceprint, and the mean supervector if there is one."""
    if not vectors:
        series = unpack(bundle)
        return series if distance in WARPED else [
            resample(one, bundle["steps"]) for one in series
        ], np.zeros(0)
    table = Shards(vectors).gather("vectors")
    centre = table.mean(axis=0, dtype=float).astype(np.float32)
    items = supervector_items(table, centre)
    return [items[row] for row in bundle["rows"]], centre


def link_voices(
    series: Path,
    space: dict[str, Any],
    linkage: str,
    blocks: Sequence[Path] = (),
    vectors: Sequence[Path] = (),
) -> Bundle:
    bundle = load(series)
    if blocks:
        distances = _joined(blocks)
    else:
        distances = Space(**space, steps=bundle["steps"]).condensed(
            read_items(bundle, space["distance"], vectors)[0]
        )
    tree = link(distances, linkage)
    count, scores = estimate_count(distances, tree)
    return {
        "tree": tree,
        "distances": distances.astype(np.float32),
        "count": count,
        "scores": list(scores.items()),
    }


def cut_hierarchy(series: Path, hierarchy: Path, groups: int | None) -> Bundle:
    """`table` holds the columns of `groups.csv`."""
    bundle, linked = load(series, "listing"), load(hierarchy)
    found, square = cut(linked["tree"], groups or linked["count"]), squareform(linked["distances"])
    fit, listing = silhouettes(square, found).astype(float).round(3), bundle["listing"]
    np.fill_diagonal(square, np.inf)
    table = {
        "id": [bundle["ids"][i] for i in listing],
        "group": (found[listing] + 1).tolist(),
        "fit": fit[listing].tolist(),
    }
    return {
        "groups": found,
        "given": groups,
        "table": table,
        "neighbour_distances": square.min(axis=1),
    }


def compare_distances(
    series: Path,
    hierarchy: Path,
    warped: Sequence[Sequence[Path]],
    names: Sequence[str],
    space: dict[str, Any],
    linkage: str,
    labels: dict[str, str],
) -> Bundle:
    """The voice paper's Table 2: how well each distance recovers the labels."""
    bundle = load(series)
    truth, blocks = (
        [labels.get(name, "") for name in bundle["names"]],
        dict(zip(names, warped, strict=True)),
    )
    count, rows = len(set(truth) - {""}), []
    short = [resample(one, bundle["steps"]) for one in unpack(bundle)]
    for name in dict.fromkeys([space["distance"], *names, *LOCKSTEP] if count else []):
        if name == space["distance"]:
            tree = load(hierarchy, "tree")["tree"]
        elif name in blocks:
            tree = link(_joined(blocks[name]), linkage)
        else:
            other = replace(Space(**space, steps=bundle["steps"]), distance=name)
            tree = link(other.condensed(short), linkage)
        rows.append({"distance": name, "linkage": linkage, **label_scores(truth, cut(tree, count))})
    return {"rows": rows}
