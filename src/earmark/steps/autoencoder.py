"""Train the auto-encoder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.errors import EarmarkError
from earmark.files.bundle import Bundle, Shards
from earmark.methods.models.autoencoder import has_gpu, train


def train_autoencoder(
    shards: Sequence[Path],
    training: dict[str, Any],
    frames: int,
    width: int,
    kept: int,
    gpus: int,
    seed: int,
) -> Bundle:
    """The encoder's layers, with the standardisation of its input folded into the first."""
    data = Shards(shards).sample_frames(frames, seed).astype(np.float32)
    if (gpus or training["accelerator"] == "gpu") and not has_gpu():
        raise EarmarkError(
            "A GPU was asked for, but PyTorch finds none: this build is for the CPU, or the node "
            "has no GPU. Install a CUDA build, or leave resources.gpus and "
            "autoencoder.accelerator at their defaults."
        )

    mean = data.mean(axis=0, dtype=float)
    data -= mean
    # One scale for each feature, not each column: fast changes keep their small share.
    variance = np.einsum("ij,ij->j", data, data, dtype=float) / len(data)
    scale = np.tile(np.sqrt(variance.reshape(kept, -1).mean(axis=0)) + 1e-6, kept)
    data /= scale
    layers = train(data, seed=seed, **training).encoder_layers()
    weights, bias = layers[0]
    layers[0] = weights / scale[:, None], bias - (mean / scale) @ weights
    bundle: Bundle = {"depth": len(layers), "width": width, "kept": kept}
    for depth, (weights, bias) in enumerate(layers):
        bundle |= {f"weights{depth}": weights.astype("f4"), f"bias{depth}": bias.astype("f4")}
    return bundle
