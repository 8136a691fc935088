"""Embed the recordings by one affinity."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.errors import too_few
from earmark.files.bundle import Bundle, Shards, load
from earmark.methods.clustering.kernels import Kernel
from earmark.methods.clustering.spectral import Embedding, join_features
from earmark.methods.sampling import evenly

BLOCK = 4096


def embed_features(
    views: Sequence[Sequence[Path]],
    kernels: Sequence[str],
    neighbours: int,
    anchors: int,
    devices: int | None,
    search: Path | None = None,
) -> Bundle:
    """With one kernel the views are joined (Fusion-1); with one each, averaged (Fusion-2).

    Fusion-1 takes a rescaled view in its original `units`: the scale sets its share of the whole.
    """
    tables = [Shards(paths) for paths in views]
    total, count = len(tables[0]), load(search, "count")["count"] if search else devices or 1
    if count > total:
        raise too_few(total, count)

    is_joined = len(kernels) < len(views)
    units = [load(paths[0], "units").get("units", 1) for paths in views]

    def vectors(rows: np.ndarray) -> list[np.ndarray]:
        found = [table.gather("vectors", rows) for table in tables]
        if not is_joined:
            return found
        for view, unit in zip(found, units, strict=True):
            view *= unit
        return [join_features(found)]

    chosen = evenly(total, max(anchors, count))
    pairs = zip(vectors(chosen), kernels, strict=True)
    embedding = Embedding([Kernel(view, kind, neighbours) for view, kind in pairs], count)
    points = np.empty((total, count), np.float32)
    points[chosen] = embedding.anchors
    # Shard by shard, so that each file is read once.
    rest = tables[0].stored_order[~np.isin(tables[0].stored_order, chosen)]
    for start in range(0, len(rest), BLOCK):
        rows = np.sort(rest[start : start + BLOCK])
        points[rows] = embedding.extend(vectors(rows))
    return {"keys": tables[0].keys, "points": points}
