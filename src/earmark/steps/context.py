"""The contexts that the auto-encoder trains on."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from earmark.files.bundle import Bundle, load, pack, unpack
from earmark.methods.frontend.context import stack_context
from earmark.methods.sampling import evenly


def stack_contexts(shard: Path, width: int, kept: int, quota: int) -> Bundle:
    """At most `quota` contexts of each recording, in half precision."""
    bundle = load(shard)
    contexts = [
        stack_context(frames, evenly(len(frames), quota), width, kept).astype(np.float16)
        for frames in unpack(bundle)
    ]
    return {"keys": bundle["keys"], **pack(contexts)}
