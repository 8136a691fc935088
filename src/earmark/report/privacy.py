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


def _user() -> str:
    return Path(os.path.expanduser("~")).name  # noqa: PTH111 (Path.home fails without a home)


def without_folders(value: Any) -> Any:
    """Text or settings with each path that leads out of the working folder cut to its last name."""
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_folders, value))
    return _FOLDERS.sub("\\1.../", value) if isinstance(value, str) else value


def command_without_folders(command: str) -> str:
    return shlex.join(without_folders(shlex.split(command)))


def without_user(page: str) -> str:
    """Inputs from different disks are named from the top folder, so through the user's own."""
    for folder in sorted(PER_USER):
        page = page.replace(f"{folder}/{_user()}/", f"{folder}/.../")
    return page


def relative_link(target: Path, start: Path) -> str:
    """The URL of one folder from another; empty if it would spell out the absolute path, or name
    a user's folder."""
    target, start = Path(os.path.normpath(target)), Path(os.path.normpath(start))
    named = [place for place in (target, *target.parents) if not start.is_relative_to(place)]
    if not target.name or any(p.parent.name in ("", *PER_USER) or p.name == _user() for p in named):
        return ""
    return quote(os.fsencode(os.path.relpath(target, start)))
