"""Read recordings for a command that runs no workflow."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.errors import some
from earmark.files.audio.recordings import Reader
from earmark.files.inventory import complete, path_of, require_usable
from earmark.files.listing import Inputs, folder_of, list_files
from earmark.methods.samples import Samples
from earmark.progress import Progress

T = TypeVar("T")


@dataclass
class Intake(Generic[T]):
    """`keys`, `spans` and `features` are for each usable recording, by path; `files` for every
    file."""

    keys: list[str]
    spans: np.ndarray
    features: list[T]
    files: list[dict[str, Any]]

    @property
    def paths(self) -> list[str]:
        return list(map(path_of, self.keys))


def take_in(
    source: Inputs, out: Path, feature: Callable[[Samples], T], cores: int, **segments: Any
) -> Intake[T]:
    entries = list_files(source, skip=out)
    share = max(-(-len(entries) // cores), 1)
    parts = [entries[start : start + share] for start in range(0, len(entries), share)]
    root = str(folder_of(source))
    progress = Progress("read files", len(entries))
    readers = [Reader(root, part, **segments, progress=progress) for part in parts]
    with threadpool_limits(1), ThreadPoolExecutor(cores) as pool:
        features = [
            x for found in pool.map(lambda one: list(map(feature, one)), readers) for x in found
        ]
    files = complete((row for reader in readers for row in reader.rows), entries)
    require_usable(files, str(source if isinstance(source, Path) else some(map(str, source))))
    spans = np.array([span for reader in readers for span in reader.spans])
    return Intake([key for reader in readers for key in reader.keys], spans, features, files)
