"""One run at a time in a folder, by a lock that cannot outlive its holder for long."""

from __future__ import annotations

import errno
import fcntl
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

NO_FLOCK = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
RENEWAL_SECONDS, LEASE_SECONDS = 10, 120


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Raises `BlockingIOError` if it is held. The system frees it when the process ends."""
    with ExitStack() as stack:
        file = stack.enter_context(path.open("ab"))
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno not in NO_FLOCK:
                raise
            stack.enter_context(_leased(path.with_suffix(".lease")))
        yield


@contextmanager
def _leased(path: Path) -> Iterator[None]:
    """Where a file system has no locks: a file that names its holder, who keeps touching it."""
    with suppress(FileNotFoundError):
        if _has_lapsed(path):
            path.unlink()
    try:
        with path.open("x") as file:
            file.write(f"{socket.gethostname()} {os.getpid()}")
    except FileExistsError:
        raise BlockingIOError from None
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(RENEWAL_SECONDS):
            with suppress(OSError):
                os.utime(path)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        path.unlink(missing_ok=True)


def _has_lapsed(lease: Path) -> bool:
    host, _, process = lease.read_text().partition(" ")
    if host == socket.gethostname() and process:
        try:
            os.kill(int(process), 0)
        except OSError as error:
            if error.errno == errno.ESRCH:
                return True
    return time.time() - lease.stat().st_mtime > LEASE_SECONDS
