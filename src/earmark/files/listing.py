"""Find and hash every file under a folder."""

from __future__ import annotations

import hashlib
import os
import stat
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from earmark.errors import EarmarkError
from earmark.files.audio.sniff import HEAD, is_lossless, not_audio
from earmark.limits import MAX_BYTES, MAX_FILES

COMPRESSION = 8
SETTLED_NS = 20_000_000


class Entry(NamedTuple):
    """One file found. `reason` is set if it is already known to be of no use."""

    path: str
    sha256: str = ""
    reason: str = ""
    weight: int = 0  # roughly, its bytes once decoded
    stamp: str = ""


def stamp(status: os.stat_result) -> str:
    """Changes whenever the content may have. No program can set the change time back."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def _walk(root: Path, skip: Path | None) -> Iterator[Entry]:
    """Real folders come before links, so that a link never hides the folder it points to."""
    seen = {os.path.realpath(skip)} if skip else set()
    folders: list[tuple[str, str]] = [(str(root), "")]
    links: list[tuple[str, str]] = []
    home = root.resolve()
    while folders or links:
        linked = not folders
        folder, prefix = links.pop() if linked else folders.pop()
        real = os.path.realpath(folder)
        if real in seen or (linked and home.is_relative_to(real)):
            if linked:
                yield Entry(prefix[:-1], reason="link back to a folder that is listed already")
            continue
        seen.add(real)
        try:
            items = sorted(os.scandir(folder), key=lambda item: item.name)
        except OSError as error:
            yield Entry(prefix[:-1] or ".", reason=f"unreadable folder: {error.strerror}")
            continue
        for item in items:
            try:
                status = item.stat()
            except OSError as error:
                yield Entry(prefix + item.name, reason=f"unreadable: {error.strerror}")
                continue
            if stat.S_ISDIR(status.st_mode):
                (links if item.is_symlink() else folders).append(
                    (item.path, f"{prefix}{item.name}/")
                )
            else:
                yield _entry(prefix + item.name, status)


def _entry(path: str, status: os.stat_result) -> Entry:
    if not stat.S_ISREG(status.st_mode):
        return Entry(path, reason="not a regular file")
    if status.st_size > MAX_BYTES:
        return Entry(path, reason=f"larger than the limit of {MAX_BYTES >> 30} GiB")
    return Entry(path, weight=status.st_size, stamp=stamp(status))


def _hashed(root: Path, entry: Entry) -> Entry:
    if entry.reason or entry.sha256:
        return entry
    # A write within the same clock tick as the last one would leave the stamp as it is.
    age = time.time_ns() - int(entry.stamp.split(":")[2])
    if 0 <= age < SETTLED_NS:
        time.sleep((SETTLED_NS - age) / 1e9)
    try:
        with (root / entry.path).open("rb", buffering=0) as file:
            head = file.read(HEAD)
            digest = hashlib.sha256(head)
            while block := file.read(min(entry.weight, 2**20)):
                digest.update(block)
    except OSError as error:
        return Entry(entry.path, reason=f"unreadable: {error.strerror}")
    weight = entry.weight * (1 if is_lossless(head) else COMPRESSION)
    return Entry(entry.path, digest.hexdigest(), not_audio(head), weight, entry.stamp)


def folder_of(source: Path) -> Path:
    """The folder that the paths of `list_files(source)` are relative to."""
    return source if source.is_dir() else source.parent


def list_files(
    source: Path, skip: Path | None = None, known: dict[str, Entry] | None = None
) -> list[Entry]:
    """Every file under `source` (or that one file) but for the folder `skip`, sorted by path.

    A file whose stamp equals its entry in `known` is not read again.
    """
    if not source.exists():
        raise EarmarkError(f"{source} does not exist.")
    found = _walk(source, skip) if source.is_dir() else [_entry(source.name, source.stat())]
    entries = []
    for entry in found:
        old = (known or {}).get(entry.path)
        entries.append(old if old and old.sha256 and old.stamp == entry.stamp else entry)
        if len(entries) > MAX_FILES:
            raise EarmarkError(f"{source} holds more than the limit of {MAX_FILES:,} files.")
    root, workers = folder_of(source), min(os.cpu_count() or 1, 4)
    with ThreadPoolExecutor(workers) as pool:
        parts = pool.map(lambda i: [_hashed(root, e) for e in entries[i::workers]], range(workers))
        return sorted(entry for part in parts for entry in part)


def check_unchanged(root: Path, entry: Entry) -> None:
    """Raise if the file's content is no longer what was listed."""
    try:
        now = _entry(entry.path, (root / entry.path).stat())
    except OSError:
        now = Entry(entry.path, reason="gone")
    if now.stamp != entry.stamp and _hashed(root, now).sha256 != entry.sha256:
        raise EarmarkError(
            f"{entry.path!r} changed or vanished during the run. "
            "Run the command again once the folder is at rest."
        )
