"""Bottlenecks of each frame, and their mean for each recording."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from earmark.files.bundle import Bundle, load, pack, unpack
from earmark.methods.models.encoder import Encoder


def encode_frames(shard: Path, encoder: Path) -> Bundle:
    stored, bundle = load(encoder), load(shard)
    layers = [(stored[f"weights{i}"], stored[f"bias{i}"]) for i in range(stored["depth"])]
    model = Encoder(layers, stored["width"], stored["kept"])
    codes = [np.concatenate(list(model.encode(x, np.arange(len(x))))) for x in unpack(bundle)]
    means = np.array([code.mean(axis=0) for code in codes])
    return {"keys": bundle["keys"], "vectors": means, **pack(codes)}
