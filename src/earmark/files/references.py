"""Reference recordings: a subfolder for each seized handset."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from earmark.errors import EarmarkError, some
from earmark.files.entry import Entry
from earmark.files.labels import top_folders
from earmark.files.listing import folder_of, list_files

LAYOUT = "References need one subfolder for each handset, named after it"


class References(NamedTuple):
    root: Path
    entries: list[Entry]
    handsets: dict[str, str]  # by path, of each file in a subfolder


def list_references(given: Path, skip: Path) -> References:
    """Of a folder or a zip archive."""
    entries = list_files(given, skip)
    paths = [entry.path for entry in entries]
    if given.is_dir():  # where a lone archive is a handset, and no wrapper
        paths.insert(0, "")
    handsets = {
        path: name.removesuffix(".zip")
        for path, name in top_folders(paths).items()
        if not name.startswith((".", "__MACOSX"))
    }
    recordings = [entry for entry in entries if not entry.reason]
    if not recordings:
        raise EarmarkError(f"{given} holds no recording. {LAYOUT}.")
    if loose := [entry.path for entry in recordings if "/" not in entry.path] or (
        not handsets and [entry.path for entry in recordings]
    ):
        raise EarmarkError(f"{LAYOUT}, but in {given} these lie in none: {some(loose)}.")
    first: dict[str, str] = {}
    for entry in (entry for entry in recordings if entry.path in handsets):
        twin = first.setdefault(entry.sha256, entry.path)
        if handsets[twin] != handsets[entry.path]:
            raise EarmarkError(
                f"The references {twin!r} and {entry.path!r} are one file, under two handsets."
            )
    return References(folder_of(given), entries, handsets)
