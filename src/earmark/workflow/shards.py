"""Share files out among jobs so that adding or removing one disturbs one shard."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Sequence

from earmark.files.listing import Entry


def make_shards(
    entries: Sequence[Entry], size: int, megabytes: float, at_least: int
) -> list[list[Entry]]:
    """Halve by the bits of each path's hash until a part is small enough."""

    def split(part: list[tuple[int, Entry]], bit: int) -> Iterator[list[Entry]]:
        is_small = len(part) <= size and sum(e.weight for _, e in part) <= megabytes * 2**20
        if len(part) == 1 or (part and is_small and 2**bit >= at_least):
            yield [entry for _, entry in part]
        elif part:
            for side in (0, 1):
                yield from split([item for item in part if item[0] >> bit & 1 == side], bit + 1)

    hashes = (int.from_bytes(hashlib.sha256(os.fsencode(e.path)).digest()) for e in entries)
    return list(split(list(zip(hashes, entries, strict=True)), 0))
