"""A warm process that local jobs fork from, so that each library is imported once in a run.

Snakemake still schedules every job: this only takes the place of starting a new Python for it.
"""

from __future__ import annotations

import importlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from multiprocessing.connection import Connection
from typing import Any

from earmark.collector import collect_rarely
from earmark.progress import RELAY
from earmark.workflow.job import run_job

PYTHON = sys.executable  # before it is quoted for a cluster
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_START = (
    "import json, sys; sys.path[:], *rest = json.loads(sys.argv[1]); "
    "from earmark.workflow.worker import serve; serve(*rest)"
)


class Worker:
    """Imports `modules` while the caller goes on, and ends when it is closed or orphaned."""

    def __init__(self, modules: Iterable[str]) -> None:
        self._requests, theirs = socket.socketpair()
        with theirs:
            given = [list(map(os.path.abspath, sys.path)), theirs.fileno(), list(modules)]
            self._process = subprocess.Popen(
                [PYTHON, "-P", "-c", _START, json.dumps(given)],
                pass_fds=[theirs.fileno()],
                env=os.environ | dict.fromkeys(THREAD_LIMITS, "1"),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

    def run(
        self,
        watch: Callable[[int], AbstractContextManager[Any]],
        relay: Callable[[float], None],
        scratch: str,
        **job: Any,
    ) -> int:
        """Do `run_job(**job)` in a new process, whose id `watch` gets, with temporary files in
        `scratch`. `relay` gets its share done. Returns its exit status, or minus the signal that
        ended it."""
        ours, theirs = socket.socketpair()

        def next_number() -> int:
            while isinstance(message := line.recv(), float):
                relay(message)
            return message

        with Connection(ours.detach()) as line:
            try:
                with theirs:
                    socket.send_fds(self._requests, [b"."], [theirs.fileno()])
                line.send((os.getcwd(), scratch, job))  # noqa: PTH109
                with watch(next_number()):
                    return next_number()
            except (EOFError, ConnectionError):
                return -signal.SIGKILL

    def close(self) -> None:
        self._requests.close()
        self._process.wait()


def serve(descriptor: int, modules: list[str]) -> None:
    """Fork for each request; between requests, import the next of `modules`, and call its
    `warm_up` if it has one."""
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    requests = socket.socket(fileno=descriptor)
    while True:
        if modules and not select.select([requests], [], [], 0)[0]:
            with suppress(Exception):  # the job that needs it will say what is wrong
                module = importlib.import_module(modules.pop(0))
                getattr(module, "warm_up", list)()
            continue
        _, received, _, _ = socket.recv_fds(requests, 1, 1)
        with suppress(ChildProcessError):  # waited for, jobs count in the run's time and memory
            while os.waitpid(-1, os.WNOHANG if received else 0)[0]:
                pass
        if not received:
            os._exit(0)
        with Connection(received[0]) as line:
            if not os.fork():
                try:
                    requests.close()
                    _supervise(line)
                finally:
                    os._exit(0)


def _supervise(line: Connection) -> None:
    """Only a parent learns how a process ended, so each job has one that does nothing else."""
    request = line.recv()
    if not (process := os.fork()):
        status = 1
        try:
            RELAY.set(line.send)
            status = _work(*request)
        finally:
            os._exit(status)
    line.send(process)
    line.send(os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]))


def _work(directory: str, scratch: str, job: dict[str, Any]) -> int:
    os.chdir(directory)
    os.environ.update(dict.fromkeys(THREAD_LIMITS, str(job["threads"])), TMPDIR=scratch)
    if job["threads"] > 1:
        from threadpoolctl import threadpool_limits

        threadpool_limits(job["threads"])
    return run_job(**job)
