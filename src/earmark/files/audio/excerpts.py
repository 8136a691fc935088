"""The few seconds of a recording that a report plays."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.files.bundle import Bundle, load, pack, unpack
from earmark.methods.frontend.frames import frame_energy
from earmark.methods.samples import RATE, Samples

SECONDS = 3
PEAK = 0.7  # of full scale


class Excerpt(NamedTuple):
    samples: np.ndarray  # of 16 bits, at a level fit for listening
    start: float  # seconds into the file
    gain: float

    @classmethod
    def of(cls, samples: np.ndarray, start: float) -> Excerpt:
        gain = PEAK / (float(np.abs(samples).max()) or PEAK)
        return cls(np.rint(samples * (gain * 2**15)).astype(np.int16), start, gain)


def loudest(audio: Samples, start: float = 0) -> Excerpt:
    """`audio` begins `start` seconds into its file."""
    loudness = np.convolve(frame_energy(audio, RATE, RATE), np.ones(SECONDS), "valid")
    first = int(loudness.argmax()) if len(audio) > SECONDS * RATE else 0
    return Excerpt.of(audio[first * RATE : (first + SECONDS) * RATE], start + first)


def stored(excerpts: dict[str, Excerpt]) -> Bundle:
    """Excerpts by their file's hash, as part of a shard's bundle."""
    packed = pack([one.samples for one in excerpts.values()])
    facts = {sha256: (one.start, one.gain) for sha256, one in excerpts.items()}
    return {"heard": facts, "heard_samples": packed["frames"], "heard_counts": packed["counts"]}


def read_excerpts(shards: Sequence[Path], hashes: Collection[str]) -> dict[str, Excerpt]:
    """Those of the files with these hashes that the shards kept."""
    found = {}
    for shard in shards:
        bundle = load(shard, "heard_samples", "heard_counts")
        each = unpack({"frames": bundle["heard_samples"], "counts": bundle["heard_counts"]})
        for (sha256, facts), samples in zip(bundle["heard"].items(), each, strict=True):
            if sha256 in hashes:
                found[sha256] = Excerpt(samples.copy(), *facts)
    return found
