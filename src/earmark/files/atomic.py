"""Outputs appear whole or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SCRATCH = "work/tmp"
STAGE = "earmark-stage-"


def sync(path: Path) -> None:
    """Flush a file, or every file of a folder, so that a power cut cannot leave it partial."""
    for file in [path] if path.is_file() else filter(Path.is_file, path.rglob("*")):
        with file.open("rb") as handle:
            os.fsync(handle.fileno())


def move(source: Path, target: Path) -> None:
    """Rename a file or folder over whatever `target` was."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir():
        with tempfile.TemporaryDirectory(dir=source.parent) as bin_:
            target.replace(Path(bin_) / "old")
            source.replace(target)
    else:
        source.replace(target)


@contextmanager
def staged(out: Path, *names: str) -> Iterator[Path]:
    """A scratch folder to write `names` into. They move into `out` if the block succeeds."""
    (out / SCRATCH).mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=STAGE, dir=out / SCRATCH))
    try:
        for name in names:
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
        yield stage
        for name in names:
            sync(stage / name)
        for name in names:
            move(stage / name, out / name)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def write_text(out: Path, name: str, text: str) -> None:
    """Replace one text file under `out`."""
    with staged(out, name) as stage:
        (stage / name).write_text(text, encoding="utf-8")
