"""The output folder: whose it is, who is using it, and which of its results are current."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.files.atomic import SCRATCH, move, staged

MARKER = ".earmark"
HARMLESS = {".gitkeep", ".DS_Store", "Thumbs.db", "desktop.ini", ".snakemake", "lost+found"}
OUTDATED = "outdated"
CURRENT = "work/current"


def is_ours(out: Path) -> bool:
    return (out / MARKER).exists()


def check_usable(out: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that holds someone else's files, or an input where Earmark writes."""
    if out.exists() and not out.is_dir():
        raise EarmarkError(f"The output folder {out} is a file.")
    if out.is_dir() and not is_ours(out) and {item.name for item in out.iterdir()} - HARMLESS:
        raise EarmarkError(
            f"The output folder {out} holds files that Earmark did not write. "
            "Choose a new or empty folder."
        )
    for path in map(Path.resolve, inputs):
        if any(path.is_relative_to(out.resolve() / name) for name in ("work", OUTDATED)) or (
            path == out.resolve()
        ):
            raise EarmarkError(
                f"The input {path} lies where the output goes. Choose another output folder."
            )


@contextmanager
def claimed(out: Path, inputs: Iterable[Path] = ()) -> Iterator[None]:
    """Hold the folder. The system frees the lock when the process ends, however it ends."""
    from filelock import FileLock, Timeout

    check_usable(out, inputs)
    lock = FileLock(out / "work" / "lock", timeout=0, thread_local=False)
    try:
        out.mkdir(parents=True, exist_ok=True)
        os.close(os.open(out / MARKER, os.O_CREAT | os.O_WRONLY, 0o666))
        (out / "work").mkdir(exist_ok=True)
        lock.acquire()
    except Timeout:
        raise EarmarkError(
            f"Another run is using {out}. Wait for it to end, or choose another output folder."
        ) from None
    except (PermissionError, NotADirectoryError) as error:
        raise EarmarkError(f"Cannot write to {out}: {error.strerror}.") from None
    try:
        shutil.rmtree(out / SCRATCH, ignore_errors=True)
        yield
    finally:
        lock.release()


def retire(out: Path, names: Iterable[str]) -> None:
    """Set results aside under `outdated/`, so that they are neither lost nor taken for current."""
    for name in names:
        if (out / name).exists():
            move(out / name, out / OUTDATED / name)


def drop_retired(out: Path, names: Iterable[str]) -> None:
    """Delete the outdated results that have been replaced."""
    for path in (out / OUTDATED / name for name in names):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    for folder, _, _ in os.walk(out / OUTDATED, topdown=False):
        with suppress(OSError):
            Path(folder).rmdir()


@contextmanager
def replacing(out: Path, inputs: Iterable[Path], *names: str) -> Iterator[Path]:
    """For a command without a workflow: hold `out`, and stage its results over any earlier ones."""
    with claimed(out, inputs):
        retire(out, names)
        with staged(out, *names) as stage:
            yield stage
        drop_retired(out, names)


def clean(out: Path) -> int:
    """Delete the intermediate files, and return their size. Current results stay current."""
    if not is_ours(out):
        raise EarmarkError(f"{out} is not an output folder of Earmark.")
    with claimed(out):
        bundles = list(out.glob("work/*/*.npz"))
        size = sum(path.stat().st_size for path in bundles)
        for path in bundles:
            path.unlink()
    return size
