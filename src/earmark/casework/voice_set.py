"""A set of voiceprints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from earmark.files.inventory import hash_of, path_of, piece_of
from earmark.methods.clustering.spectral import unit_rows

NOT_SPEECH = "not speech"


@dataclass
class VoiceSet:
    """Rules read `series`. Distances read `items`: the same series, or vectors. Beside Earmark's
    voiceprint or a user's embedding, a series is one step of phonetic measures."""

    ids: list[str]
    hashes: list[str]
    labels: list[str]
    series: list[np.ndarray]
    items: list[np.ndarray]
    speech: np.ndarray | None = None  # seconds of it, where that is measured


def recording_names(keys: Sequence[str]) -> tuple[list[str], list[str]]:
    """Ids and hashes of recordings: their paths and SHA-256, with `#piece` if files are cut."""
    is_cut = any(map(piece_of, keys))
    ends = [f"#{piece_of(key) + 1}" * is_cut for key in keys]
    return tuple(
        [part(key) + end for key, end in zip(keys, ends, strict=True)]
        for part in (path_of, hash_of)
    )  # type: ignore[return-value]


def supervector_items(vectors: np.ndarray, centre: np.ndarray) -> list[np.ndarray]:
    return [unit_rows(vector[None] - centre) for vector in vectors]


def name_recordings(keys: Sequence[str]) -> dict[str, Any]:
    """`names` are what a labels file calls them, and `listing` puts them in input order."""
    (ids, hashes), names = recording_names(keys), list(map(path_of, keys))
    listing = sorted(range(len(keys)), key=lambda row: (names[row], piece_of(keys[row])))
    return {"ids": ids, "names": names, "hashes": hashes, "listing": np.array(listing)}
