"""A stretch of a file as a file of its own, so that a decoder sees one recording at a time."""

from __future__ import annotations

import io
import os
from typing import Any

File = io.RawIOBase | io.BytesIO


def size_of(file: File) -> int:
    return file.seek(0, os.SEEK_END)


def read_at(file: File, offset: int, length: int) -> bytes:
    file.seek(offset)
    return file.read(length) or b""


class Window(io.RawIOBase):
    """The bytes of `file` from `start` to `stop`, with `patch` laid over those at `patch_at`."""

    def __init__(
        self, file: File, start: int, stop: int, patch_at: int = 0, patch: bytes = b""
    ) -> None:
        self._file, self._start, self._size = file, start, stop - start
        self._patch_at, self._patch = patch_at, patch
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = min(max((0, self._position, self._size)[whence] + offset, 0), 2**62)
        return self._position

    def readinto(self, buffer: Any) -> int:
        at = self._position
        if at >= self._size:
            return 0
        data = read_at(self._file, self._start + at, min(len(buffer), self._size - at))
        buffer[: len(data)] = data
        first = max(at, self._patch_at)
        last = min(at + len(data), self._patch_at + len(self._patch))
        if first < last:
            patch = self._patch[first - self._patch_at : last - self._patch_at]
            buffer[first - at : last - at] = patch
        self._position += len(data)
        return len(data)
