"""The total-variability model, and each recording's i-vector."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from earmark.files.bundle import Bundle, Shards, evenly, load
from earmark.methods.models.ivector import fit_total_variability, ivectors


def train_variability(
    shards: Sequence[Path], rank: int, iterations: int, recordings: int, seed: int
) -> Bundle:
    table = Shards(shards)
    chosen = evenly(len(table), recordings)
    counts, offsets = table.gather("counts", chosen), table.gather("offsets", chosen)
    # With a dimension for each recording, the model would only make them all equally distant.
    rank = min(rank, max(len(chosen) // 4, 2))
    return {"matrix": fit_total_variability(counts, offsets, rank, iterations, seed)}


def extract_ivectors(shard: Path, model: Path) -> Bundle:
    bundle = load(shard)
    if not bundle["keys"]:
        return {"keys": []}
    vectors = ivectors(load(model)["matrix"], bundle["counts"], bundle["offsets"])
    return {"keys": bundle["keys"], "vectors": vectors.astype("f4")}
