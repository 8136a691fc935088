"""The total-variability model, and each recording's i-vector."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.files.bundle import Bundle, Shards, load
from earmark.methods.models.ivector import fit_total_variability, ivectors, variability_basis
from earmark.methods.sampling import evenly


def train_variability(
    shards: Sequence[Path], rank: int, iterations: int, recordings: int, weighted: bool, seed: int
) -> Bundle:
    table = Shards(shards)
    chosen = evenly(len(table), recordings)
    counts, offsets = table.gather("counts", chosen), table.gather("offsets", chosen)
    # With a dimension for each recording, the model would only make them all equally distant.
    rank = min(rank, max(len(chosen) // 4, 2))
    matrix = fit_total_variability(counts, offsets, rank, iterations, seed)
    weights = load(shards[0], "weights")["weights"]
    basis = variability_basis(matrix, weights) if weighted else np.eye(rank)
    return {"matrix": matrix, "basis": basis}


def extract_ivectors(shard: Path, model: Path) -> Bundle:
    bundle = load(shard)
    if not bundle["keys"]:
        return {"keys": []}
    stored = load(model)
    vectors = ivectors(stored["matrix"], bundle["counts"], bundle["offsets"]) @ stored["basis"]
    return {"keys": bundle["keys"], "vectors": vectors.astype("f4")}
