"""How many cores to use."""

from __future__ import annotations

import os
import sys

from earmark.errors import EarmarkError


def count_cores(typed: str | int | None) -> int:
    if typed in (None, "all"):
        return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if not str(typed).isdecimal() or not int(str(typed)):
        raise EarmarkError(f"--cores takes a number from 1 up, or `all`, not {typed!r}.")
    return int(str(typed))
