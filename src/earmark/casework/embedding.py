"""Give new recordings the user's own embedding, as a saved model or calibration had it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from earmark.config.model import Config
from earmark.errors import EarmarkError
from earmark.files.embedding import checked, load_embedder, read_vectors, split_function
from earmark.files.onnx_model import find_model
from earmark.methods.samples import Samples


def _locate(config: Config, name: str) -> tuple[Path | None, str | None]:
    """The feature's module and function, or its model; nothing for a table of vectors."""
    own = config.features[name]
    if own.function:
        return split_function(name, own.function)
    return (find_model(own.onnx) if own.onnx else None), None


def stamp(config: Config, name: str) -> dict[str, str]:
    """What a saved model records of a feature. It names no file to run."""
    file, function = _locate(config, name)
    if file and not file.is_file():
        raise EarmarkError(f"{file} does not exist.")
    content = hashlib.sha256(file.read_bytes()).hexdigest() if file else ""
    return {"name": name, "sha256": content, "function": function or ""}


@dataclass
class OwnEmbedding:
    name: str
    table: str | None
    embed: Callable[[Samples], np.ndarray]  # gives nothing of use where there is a `table`
    size: int | None

    @classmethod
    def load(cls, config: Config, name: str, size: int | None = None) -> Self:
        stamp(config, name)
        file, function = _locate(config, name)
        embed = load_embedder(file, function) if file else lambda samples: np.zeros(0)
        return cls(name, config.features[name].vectors, embed, size)

    @classmethod
    def as_saved(cls, config: Config, saved: dict[str, Any]) -> Self:
        """The feature of the config that a model with this `stamp` and `size` was made with."""
        name = saved["name"] if saved["name"] in config.features else config.own_method()
        if name is None:
            raise EarmarkError(
                f"This was made with your feature {saved['name']!r}. Give it again, by --config "
                f"or as --set features.{saved['name']}.function=, .vectors= or .onnx=."
            )
        now = stamp(config, name)
        if (
            now["sha256"]
            and saved["sha256"]
            and any(now[x] != saved[x] for x in now if x != "name")
        ):
            raise EarmarkError(
                f"The feature {name!r} is not the one that this was made with: its file or "
                "function differs. Give that one, or run again with this one."
            )
        return cls.load(config, name, saved["size"])

    def vectors(self, found: list[np.ndarray], keys: list[str], root: Path) -> np.ndarray:
        """From what `embed` gave for the recordings under `root`, or else from the table."""
        if self.table:
            vectors = read_vectors(self.table, str(root), keys)
        else:
            vectors = checked(found, keys, f"The feature {self.name!r}")
        if self.size not in (None, vectors.shape[1]):
            raise EarmarkError(
                f"The feature {self.name!r} has {vectors.shape[1]} dimensions, but had {self.size}."
            )
        self.size = vectors.shape[1]
        return vectors
