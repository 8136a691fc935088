"""The trained encoder in NumPy, so that encoding needs no torch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from earmark.methods.frontend.context import stack_context

BLOCK = 2048


@dataclass(frozen=True)
class Encoder:
    """Affine layers with ReLU between them, over contexts of `width` frames."""

    layers: Sequence[tuple[np.ndarray, np.ndarray]]
    width: int
    kept: int

    def encode(self, frames: np.ndarray, centres: np.ndarray) -> Iterator[np.ndarray]:
        """The bottlenecks of the frames at `centres`, in blocks of shape (frames, bottleneck)."""
        for start in range(0, len(centres), BLOCK):
            values = stack_context(frames, centres[start : start + BLOCK], self.width, self.kept)
            for depth, (weights, bias) in enumerate(self.layers):
                values = (np.maximum(values, 0, out=values) if depth else values) @ weights
                values += bias
            yield values
