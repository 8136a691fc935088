"""Share files out among jobs so that adding or removing one disturbs one shard."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from earmark.files.listing import Entry


@dataclass(frozen=True, eq=False)
class Shard:
    name: str  # follows from its files' paths alone
    entries: list[Entry]
    megabytes: float

    def __str__(self) -> str:
        return self.name


def make_shards(
    entries: Sequence[Entry], size: int, megabytes: float, at_least: int
) -> list[Shard]:
    """Halve by the bits of each path's hash until a part is small enough."""

    def split(part: list[tuple[int, Entry]], bit: int) -> Iterator[Shard]:
        weight = sum(entry.weight for _, entry in part) / 2**20
        is_small = len(part) <= size and weight <= megabytes
        if len(part) == 1 or (part and is_small and 2**bit >= at_least):
            least = min(number for number, _ in part)
            yield Shard(f"shard-{least % 16**4:04x}", [entry for _, entry in part], weight)
        elif part:
            for side in (0, 1):
                yield from split([item for item in part if item[0] >> bit & 1 == side], bit + 1)

    hashes = (int.from_bytes(hashlib.sha256(os.fsencode(e.path)).digest()) for e in entries)
    return list(split(list(zip(hashes, entries, strict=True)), 0))
