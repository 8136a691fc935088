"""Cluster the embeddings."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.files.bundle import Bundle, load
from earmark.methods.clustering.kmeans import kmeans
from earmark.methods.clustering.spectral import join_embeddings


def run_kmeans(variants: Sequence[Sequence[Path]], starts: int, seed: int) -> Bundle:
    """`clusters` has a row for each variant, which is a list of embeddings to fuse."""
    found = []
    for paths in variants:
        embeddings = [load(path)["points"] for path in paths]
        found.append(kmeans(join_embeddings(embeddings), embeddings[0].shape[1], starts, seed))
    return {"keys": load(variants[0][0], "keys")["keys"], "clusters": np.array(found)}
