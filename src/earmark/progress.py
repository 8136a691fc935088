"""Say how far a long task is, and how long the rest will take."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextvars import ContextVar
from time import monotonic
from typing import TextIO, TypeVar

INTERVAL = 5.0  # seconds before the first line, and between lines
RELAYS = 5  # in each interval
# Where this task is itself a part of a larger one: what takes its share done, in place of a line.
RELAY: ContextVar[Callable[[float], None] | None] = ContextVar("relay", default=None)
T = TypeVar("T")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


class Progress:
    """Of `total` parts that take about equally long. Several may be under way, in any threads."""

    def __init__(self, what: str, total: int, stream: TextIO | None = None) -> None:
        self._what, self._total, self._stream = what, total, stream or sys.stderr
        self._relay, self._lock = RELAY.get(), threading.Lock()
        self._done, self._start, self._said = 0, 0.0, 0.0
        self._running: dict[Hashable, float] = {}  # the share of each that is done

    def begin(self, part: Hashable) -> None:
        """Until it tells more, a part under way is taken to be half done, as it is on average."""
        with self._lock:
            if not (self._done or self._running):
                self._start = self._said = monotonic()
            self._running[part] = 0.5

    def advance(self, part: Hashable, share: float) -> None:
        with self._lock:
            self._running[part] = share
            self._tell()

    def end(self, part: Hashable) -> None:
        with self._lock:
            del self._running[part]
            self._done += 1
            self._tell()

    def over(self, parts: Iterable[T]) -> Iterator[T]:
        for part in parts:
            self.begin(name := object())
            yield part
            self.end(name)

    def _tell(self) -> None:
        now, share = monotonic(), (self._done + sum(self._running.values())) / self._total
        if now - self._said < INTERVAL / (RELAYS if self._relay else 1) or not 0 < share < 1:
            return
        self._said = now
        if self._relay:
            return self._relay(share)
        left = duration((now - self._start) * (1 - share) / share)
        print(
            f"{self._what}: {int(100 * share)}%, about {left} left", file=self._stream, flush=True
        )
