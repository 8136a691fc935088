"""Read the members of zip archives in place. Nothing is ever unpacked to a disk.

A member's path is its archive's, then its name: `export.zip/name.opus`.
"""

from __future__ import annotations

import errno
import io
import os
import stat
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import IO

from earmark import limits

OPEN_ARCHIVES = 4
_ENCRYPTED = 0x1
_opening = threading.RLock()


def stamp(status: os.stat_result) -> str:
    """Changes whenever the content may have. No program can set the change time back."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """zipfile and its decompressors raise a dozen types for a damaged archive."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"damaged or unsupported zip data ({error})"
        raise OSError(errno.EIO, cause) from None


class Archive:
    """`members` has each file under a name that is unique and that stays inside the archive."""

    def __init__(self, file: Path | IO[bytes]) -> None:
        with _as_os_errors():
            try:  # Apple's archivers write UTF-8 without saying so
                self._zip = zipfile.ZipFile(file, metadata_encoding="utf-8")
            except UnicodeDecodeError:
                self._zip = zipfile.ZipFile(file)
        self.members: dict[str, zipfile.ZipInfo] = {}
        repeats: dict[str, int] = {}
        for info in self._zip.infolist():
            if info.filename.endswith(("/", "\\")):
                continue
            parts = [part for part in info.filename.replace("\\", "/").split("/") if part != "."]
            name = plain = "/".join("__" if p == ".." else p for p in parts if p) or "_"
            while name in self.members:
                repeats[plain] = repeats.get(plain, 1) + 1
                name = f"{plain} ({repeats[plain]})"
            self.members[name] = info

    @property
    def is_document(self) -> bool:
        """Office and OpenDocument files are zip archives too."""
        return "[Content_Types].xml" in self.members or "mimetype" in self.members

    def refusal(self, name: str) -> str:
        """Why a member cannot be read, going by the archive's directory; empty if it can."""
        info = self.members[name]
        if info.flag_bits & _ENCRYPTED:
            return "encrypted: unpack the archive with its password first"
        if stat.S_ISLNK(info.external_attr >> 16):
            return "not a regular file"
        if info.file_size > limits.MAX_MEMBER_BYTES:
            return f"larger than the limit of {limits.MAX_MEMBER_BYTES >> 30} GiB in an archive"
        return ""

    def blocks(self, name: str) -> Iterator[bytes]:
        """A member's bytes: never more than the directory states."""
        if refusal := self.refusal(name):
            raise OSError(errno.EIO, refusal)
        with _as_os_errors():
            with _opening:  # zipfile locks its reads, but not its count of open members
                member = self._zip.open(self.members[name])
            try:
                while block := member.read(2**20):
                    yield block
            finally:
                with _opening:
                    member.close()

    def read(self, name: str) -> io.BytesIO:
        file = io.BytesIO()
        file.writelines(self.blocks(name))
        file.seek(0)
        return file


@lru_cache(OPEN_ARCHIVES)
def _archive(file: Path, names: tuple[str, ...], version: tuple[str, int]) -> Archive:
    """The archive `file`, or the one that `names` lead to inside it."""
    return Archive(_archive(file, names[:-1], version).read(names[-1]) if names else file)


def file_on_disk(path: Path) -> Path:
    """`path` itself, or the archive that it leads into."""
    return next((one for one in chain([path], path.parents) if os.path.isfile(one)), path)  # noqa: PTH113


def _locate(path: Path) -> tuple[Archive, str]:
    file = file_on_disk(path)
    # A forked process would share its parent's place in the file, so it opens its own.
    version = stamp(file.stat()), os.getpid()
    names: tuple[str, ...] = ()
    rest = path.relative_to(file)
    with _opening:
        while rest.as_posix() not in (archive := _archive(file, names, version)).members:
            inner = next((one for one in rest.parents if one.as_posix() in archive.members), None)
            if inner is None:
                raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
            names, rest = (*names, inner.as_posix()), rest.relative_to(inner)
    return archive, rest.as_posix()


def open_input(path: Path) -> io.FileIO | io.BytesIO:
    """Open a file, or a member of an archive, for reading. Every failure is an `OSError`."""
    if file_on_disk(path) == path:
        return io.FileIO(os.open(path, os.O_RDONLY))
    archive, name = _locate(path)
    return archive.read(name)
