"""A researcher's own features: a function of the samples, a model, or a table of vectors."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.files.audio.recordings import Reader
from earmark.files.bundle import Bundle, Shards
from earmark.files.embedding import checked, load_embedder, read_vectors


def apply_own_feature(source: dict[str, Any], file: str, function: str | None = None) -> Bundle:
    reader = Reader(**source)
    vectors = list(map(load_embedder(Path(file), function), reader))
    return {"keys": reader.keys, "vectors": checked(vectors, reader.keys, function or file)}


def store_own_vectors(shards: Sequence[Path], table: str, root: str) -> Bundle:
    keys = Shards(shards).keys
    return {"keys": keys, "vectors": read_vectors(table, root, keys)}
