"""From what the user typed to a config and a run. Shared by the command and the Python API."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.cores import count_cores

if TYPE_CHECKING:
    from earmark.config.model import Config


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Earmark's own, and those after `--`."""
    at = arguments.index("--") if "--" in arguments else len(arguments)
    return arguments[:at], arguments[at + 1 :]


def configure(file: str | Path | None, assignments: Sequence[str] | None, **given: Any) -> Config:
    """The defaults, under a config file, under `--set`, under the `given` values but None."""
    from earmark.config.load import make_config, parse_assignment, read_config_file

    layers = [read_config_file(file)] if file else []
    layers += map(parse_assignment, assignments or [])
    return make_config(*layers, {key: value for key, value in given.items() if value is not None})


def typed_line() -> str:
    return shlex.join(["earmark", *sys.argv[1:]])


def run_workflow(
    task: str, config: Config, cores: str | None, profile: str | None, extra: list[str]
) -> str:
    from earmark.workflow.launcher import launch

    count = count_cores(cores) if cores or not profile else None
    return launch(config, typed_line(), task, count, profile, extra)
