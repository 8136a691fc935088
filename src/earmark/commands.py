"""From what the user typed to a config and a run. Shared by the command and the Python API."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.cores import count_cores
from earmark.errors import EarmarkError
from earmark.files.listing import holds_recordings

if TYPE_CHECKING:
    from earmark.config.model import Config


def split_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Earmark's own, and those after `--`."""
    at = arguments.index("--") if "--" in arguments else len(arguments)
    return arguments[:at], arguments[at + 1 :]


def _existing(path: str | Path) -> Path:
    if not str(path) or not Path(path).expanduser().exists():
        raise EarmarkError(f"{str(path) or 'An empty path'} does not exist.")
    return Path(path).expanduser().absolute()


def audio_input(path: str | Path) -> dict[str, Any]:
    return {"audio": str(_existing(path)), "series": []}


def voices_input(paths: Sequence[str | Path]) -> dict[str, Any]:
    """The `audio` and `series` settings for a folder or file of audio, or for series files."""
    found = [_existing(path) for path in paths]
    if len(found) == 1 and holds_recordings(found[0]):
        return audio_input(found[0])
    if not found or any(path.is_dir() for path in found):
        raise EarmarkError("Give one folder of recordings, or one or more series files.")
    return {"audio": "", "series": list(map(str, found))}


def configure(file: str | Path | None, assignments: Sequence[str] | None, **given: Any) -> Config:
    """The defaults, under a config file, under `--set`, under the `given` values but None."""
    from earmark.config.load import make_config, parse_assignment, read_config_file

    layers = [read_config_file(file)] if file else []
    layers += map(parse_assignment, assignments or [])
    return make_config(*layers, {key: value for key, value in given.items() if value is not None})


def run_workflow(
    task: str, config: Config, cores: str | None, profile: str | None, extra: list[str]
) -> str:
    from earmark.workflow.launcher import DRY, launch
    from earmark.workflow.run import Run

    count = count_cores(cores) if cores or not profile else None
    with Run(config, shlex.join(["earmark", *sys.argv[1:]]), dry=bool(DRY & set(extra))) as run:
        return launch(run, task, count, profile, extra)
