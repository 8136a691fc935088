"""A researcher's own features: a function of the samples, or a table of vectors."""

from __future__ import annotations

import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.errors import EarmarkError, some
from earmark.files.audio.recordings import Reader
from earmark.files.bundle import Bundle, Shards
from earmark.files.inventory import path_of, piece_of
from earmark.files.labels import KEY_COLUMNS, PathIndex
from earmark.files.numbers import parse_numbers
from earmark.files.tables import read_table
from earmark.methods.samples import RATE


def apply_own_feature(source: dict[str, Any], file: str, function: str) -> Bundle:
    """Call `function(samples, rate)` of the module `file` on each recording."""
    sys.path.append(str(Path(file).parent))
    feature = runpy.run_path(file).get(function)
    if not callable(feature):
        raise EarmarkError(f"{file} defines no function {function!r}.")
    reader = Reader(**source)
    vectors: list[np.ndarray] = []
    for samples in reader:
        vector = np.asarray(feature(samples[:].copy(), RATE), np.float32)
        if (
            vector.ndim != 1
            or not np.isfinite(vector).all()
            or len(vector) != len([*vectors[:1], vector][0])
        ):
            raise EarmarkError(
                f"{function} must give finite vectors of one length, "
                f"but did not for {path_of(reader.keys[-1])!r}."
            )
        vectors.append(vector)
    return {"keys": reader.keys, "vectors": np.array(vectors)}


def store_own_vectors(shards: Sequence[Path], table: str, root: str) -> Bundle:
    """The table has `path`, `segment` if files are cut, and a column for each dimension."""
    keys = Shards(shards).keys
    index = PathIndex(map(path_of, keys), Path(root))
    vectors: dict[tuple[str, float], list[float]] = {}
    for line, row in read_table(Path(table), KEY_COLUMNS):
        where, path = f"{table}, line {line}", index.find(row.pop("path"))
        segment = parse_numbers([row.pop("segment", "1")], where)[0]
        vector = parse_numbers(list(row.values()), where).tolist()
        if path and vectors.setdefault((path, segment), vector) != vector:
            raise EarmarkError(f"{where}: a second vector for {path!r}.")
    names = [(path_of(key), piece_of(key) + 1) for key in keys]
    if missing := [path for path, segment in names if (path, segment) not in vectors]:
        raise EarmarkError(f"{table} has no vector for {some(missing)}.")
    return {"keys": keys, "vectors": np.array([vectors[name] for name in names], np.float32)}
