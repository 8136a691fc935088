"""The background model, and each recording's statistics and supervector under it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.files.bundle import Bundle, Shards, load, unpack
from earmark.methods.models import gmm
from earmark.methods.models.ubm import frame_statistics


def train_ubm(
    shards: Sequence[Path], frames: int, seed: int, threads: int, **options: Any
) -> Bundle:
    sample = Shards(shards).sample_frames(frames, seed)
    centre = sample.mean(axis=0, dtype=float).astype(np.float32)
    scale = (sample.std(axis=0, dtype=float) + 1e-6).astype(np.float32)
    mixture = gmm.fit_mixture((sample - centre) / scale, seed=seed, threads=threads, **options)
    fields = {"weights": mixture.weights, "means": mixture.means, "variances": mixture.variances}
    return {"centre": centre, "scale": scale, **fields}


def collect_statistics(shard: Path, ubm: Path) -> Bundle:
    bundle, model = load(shard), load(ubm)
    deviations = np.sqrt(model["variances"]) * model["scale"]
    statistics = frame_statistics(model, unpack(bundle))
    return {"keys": bundle["keys"], "deviations": deviations, **statistics}


def adapt_means(shard: Path, relevance: float) -> Bundle:
    """`vectors * units` are the adapted means less the UBM's, in the frames' own units."""
    bundle = load(shard)
    return {
        "keys": bundle["keys"],
        "vectors": gmm.supervectors(
            bundle["weights"], bundle["counts"], bundle["offsets"], relevance
        ),
        "units": gmm.supervector_units(bundle["weights"], bundle["deviations"]),
    }
