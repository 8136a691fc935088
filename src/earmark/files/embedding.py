"""A user's own embedding: a function of the samples, an ONNX model, or a table of vectors."""

from __future__ import annotations

import runpy
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from earmark.errors import EarmarkError, some
from earmark.files.inventory import path_of, piece_of
from earmark.files.labels import KEY_COLUMNS, PathIndex
from earmark.files.numbers import parse_numbers
from earmark.files.onnx_model import load_model
from earmark.files.tables import read_table
from earmark.methods.samples import RATE, Samples


def split_function(name: str, given: str) -> tuple[Path, str]:
    """The file and the function's name in the setting `features.NAME.function`."""
    file, _, function = given.rpartition(":")
    if not file.endswith(".py"):
        raise EarmarkError(f"features.{name}.function: expected FILE.py:NAME, not {given!r}.")
    return Path(file), function


def load_embedder(file: Path, function: str | None) -> Callable[[Samples], np.ndarray]:
    """`function(samples, rate)` of the module `file`; without a function, the ONNX model `file`."""
    if function is None:
        return load_model(file)
    sys.path.append(str(file.parent))
    feature = runpy.run_path(str(file)).get(function)
    if not callable(feature):
        raise EarmarkError(f"{file} defines no function {function!r}.")
    return lambda samples: np.asarray(feature(samples[:].copy(), RATE), np.float32)


def checked(vectors: Sequence[np.ndarray], keys: Sequence[str], maker: str) -> np.ndarray:
    for vector, key in zip(vectors, keys, strict=True):
        if vector.ndim != 1 or not np.isfinite(vector).all() or vector.shape != vectors[0].shape:
            raise EarmarkError(
                f"{maker} must give finite vectors of one length, but did not for {path_of(key)!r}."
            )
    return np.array(vectors)


def read_vectors(table: str, root: str, keys: Sequence[str]) -> np.ndarray:
    """The table has `path`, `segment` if files are cut, and a column for each dimension."""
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
    return np.array([vectors[name] for name in names], np.float32)
