"""Have the disk fetch the next files while this one is worked on."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from earmark.files.entry import Entry

FILES, BYTES = 16, 2**21  # that are asked for ahead, and of each


def prefetching(root: Path, entries: Iterable[Entry]) -> Iterator[Entry]:
    asked: deque[Entry] = deque()
    for entry in entries:
        if sys.platform == "linux" and not entry.reason:
            with suppress(OSError):  # it lies in an archive, or its reader will say what is wrong
                file = os.open(f"{root}/{entry.path}", os.O_RDONLY | os.O_NONBLOCK)
                try:
                    os.posix_fadvise(file, 0, BYTES, os.POSIX_FADV_WILLNEED)
                finally:
                    os.close(file)
        asked.append(entry)
        if len(asked) > FILES:
            yield asked.popleft()
    yield from asked
