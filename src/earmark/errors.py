"""The errors that are meant for the user's eyes."""

from __future__ import annotations

import difflib
import errno
import re
from collections.abc import Iterable

INTERRUPTED = "Interrupted. Finished steps are kept: run the same command to go on."
OUT_OF_MEMORY = "Out of memory. Allow more, or lower --cores or shards.size, and run it again."
# How loaders, allocators and thread pools say that they got no memory.
NO_MEMORY = re.compile(
    "failed to map segment|can(no|')t allocate memory|can't start new thread|bad_alloc"
    "|memory allocation|pthread_create failed|out of memory|MemoryError",
    re.IGNORECASE,
)


class EarmarkError(ValueError):
    """Bad input or config. The message names the cause; the command exits with status 2."""


class Failed(Exception):
    """A job failed, and has left its exit status and message."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def explain(error: BaseException) -> tuple[int, str]:
    """The exit status and the one-paragraph message for an error."""
    if isinstance(error, Failed):
        return error.status, str(error)
    if isinstance(error, EarmarkError):
        return 2, str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return 1, (
            f"The disk is full ({error.strerror}). Finished steps are kept: "
            "free some space, then run the same command again."
        )
    if isinstance(error, MemoryError) or NO_MEMORY.search(str(error)):
        return 1, OUT_OF_MEMORY
    if isinstance(error, KeyboardInterrupt):
        return 1, INTERRUPTED
    if isinstance(error, OSError) and error.errno == errno.EROFS:
        return 2, f"Cannot write to {error.filename}: {error.strerror}."
    return 1, f"{type(error).__name__}: {error}"


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that is spelled most like `word`."""
    return difflib.get_close_matches(word, list(choices), n=1, cutoff=0)[0]


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, quoted, for a message."""
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name) for name in names[:most]) + rest


def too_few(recordings: int, devices: int) -> EarmarkError:
    return EarmarkError(
        f"{devices} devices were asked for, but there are only {recordings} usable recordings."
    )
