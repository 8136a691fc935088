"""Another step's work on each recording, done ahead while the audio is at hand."""

from __future__ import annotations

from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from earmark.files.bundle import Bundle, load
from earmark.methods.samples import Samples


class Ahead:
    """`function` gives a named tuple of arrays for a recording. It is found by name, so that its
    code does not count in the key of the step that lends its audio. What it gives is stored with
    the digest of that `code` instead."""

    def __init__(self, function: str = "", code: str = "") -> None:
        self._function, self._code = resolve_name(function) if function else None, code
        self._found: list[tuple[np.ndarray, ...]] = []

    def add(self, samples: Samples) -> None:
        if self._function:
            self._found.append(self._function(samples))

    def bundle(self) -> Bundle:
        fields = {f"ahead{i}": np.array(x) for i, x in enumerate(zip(*self._found, strict=True))}
        return fields | {"ahead": {"code": self._code, "fields": list(fields)}}


def done_ahead(shard: Path, code: str) -> list[np.ndarray] | None:
    """The tuple's arrays, each with a row for each recording; None unless this `code` made them."""
    if not shard.exists() or (ahead := load(shard, "ahead")["ahead"])["code"] != code:
        return None
    bundle = load(shard, "ahead", *ahead["fields"])
    return [bundle[name] for name in ahead["fields"]]
