"""A report is passed on, so it tells neither where its inputs lie nor whose folders they are."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path
from typing import Any
from urllib.parse import quote

PER_USER = {"home", "Users", "media"}  # folders whose subfolders are named after users
_TOP = r"(?:[A-Za-z]:|~\w*|\.\.)?[/\\](?! )"
_NEXT = rf""",\s*['"]?{_TOP}"""
# From the top of a path to its last separator, which comes before the next path of a list.
_FOLDERS = re.compile(rf"""(^-\w|^|[\s=\[,'"]){_TOP}(?:(?:(?!{_NEXT}).)*[/\\](?=.))?""", re.S)


def without_folders(value: Any) -> Any:
    """Text or settings with each path that leads out of the working folder cut to its last name."""
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_folders, value))
    return _FOLDERS.sub("\\1.../", value) if isinstance(value, str) else value


def command_without_folders(command: str) -> str:
    return shlex.join(without_folders(shlex.split(command)))


def relative_link(target: Path, start: Path) -> str:
    """The URL of one folder from another; empty if it would spell out the absolute path, or name
    a user's folder."""
    target, start = Path(os.path.normpath(target)), Path(os.path.normpath(start))
    named = [place for place in (target, *target.parents) if not start.is_relative_to(place)]
    user = Path.home().name
    if any(p.parent.name in ("", *PER_USER) or p.name == user for p in named):
        return ""
    return quote(os.fsencode(os.path.relpath(target, start)))
