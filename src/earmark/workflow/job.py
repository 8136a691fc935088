"""A step as a process of its own: its log, and how it reports failure."""

from __future__ import annotations

import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from earmark.collector import collect_rarely
from earmark.errors import explain
from earmark.files.text import printable
from earmark.workflow.step import Step, execute

FAILURE = "work/failure.txt"


def run_job(step: dict[str, Any], out: str, log: str, threads: int) -> None:
    """Send all output to `log`. On failure leave the status and message for the main process."""
    collect_rarely()
    try:
        with Path(log).open("wb") as file:
            os.dup2(file.fileno(), sys.stdout.fileno())
            os.dup2(file.fileno(), sys.stderr.fileno())
        print(f"{step['function']} in {printable(sys.prefix)}", flush=True)
        execute(Step(**step), Path(out), threads)
    except Exception as error:
        status, message = explain(error)
        with suppress(OSError):
            if status != 2:
                message += f" (step {step['rule']}, log {log})"
            Path(out, FAILURE).write_text(f"{status}\n{printable(message)}", encoding="utf-8")
            print(printable(message if status == 2 else traceback.format_exc()), flush=True)
        sys.exit(status)
