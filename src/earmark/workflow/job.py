"""A step as a process of its own: its log, and how it reports failure."""

from __future__ import annotations

import os
import resource
import shutil
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from earmark.collector import collect_rarely
from earmark.errors import NO_MEMORY, OUT_OF_MEMORY, explain
from earmark.files.text import printable
from earmark.workflow.step import Step, execute

FAILURE = "work/failure.txt"
NEARLY_FULL = 2**20  # bytes: a job may then have had no room for its message


def run_job(step: dict[str, Any], out: str, log: str, threads: int) -> int:
    """Send all output to `log`. On failure leave the status and message for the main process."""
    collect_rarely()
    try:
        with Path(log).open("wb") as file:
            os.dup2(file.fileno(), sys.stdout.fileno())
            os.dup2(file.fileno(), sys.stderr.fileno())
        print(f"{step['function']} in {printable(sys.prefix)}", flush=True)
        execute(Step(**step), Path(out), threads)
        sys.stdout.flush()
    except Exception as error:
        status, message = explain(error)
        with suppress(OSError):
            if status != 2:
                message += f" (step {step['rule']}, log {log})"
            _note(out, status, message)
            print(printable(message if status == 2 else traceback.format_exc()), flush=True)
        return status
    return 0


def note_sudden_end(out: str, log: str, status: int) -> None:
    """For a job that left no message: the system killed it, or a library ended it."""
    with suppress(OSError):
        said = Path(log).read_text("utf-8", "replace") if Path(log).exists() else ""
        is_capped = resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY
        if status == -signal.SIGKILL or is_capped or NO_MEMORY.search(said):
            message = f"A job was stopped, most likely by the system. {OUT_OF_MEMORY}"
        else:
            how = signal.strsignal(-status) if status < 0 else f"status {status}"
            message = f"A job ended with no message ({how}; log {log})."
        if not Path(out, FAILURE).exists() and shutil.disk_usage(out).free >= NEARLY_FULL:
            _note(out, 1, message)


def read_failure(out: Path) -> tuple[int, str] | None:
    """The status and message that a job left."""
    note = out / FAILURE
    status, _, message = (note.read_text("utf-8") if note.exists() else "").partition("\n")
    return (int(status), message) if message else None


def without_a_cause(out: Path, output: str) -> str:
    """When no job left a message: it could not write one, was killed, or never started."""
    if shutil.disk_usage(out).free < NEARLY_FULL or "No space left" in output:
        return "The disk is full. Finished steps are kept: free some space, then run again."
    if NO_MEMORY.search(output):
        return OUT_OF_MEMORY
    lines = [line for line in output.splitlines() if line.strip()]
    return "\n".join(["The workflow stopped. Run the same command to go on.", *lines[-20:]])


def _note(out: str, status: int, message: str) -> None:
    Path(out, FAILURE).write_text(f"{status}\n{printable(message)}", encoding="utf-8")
