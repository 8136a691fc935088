"""From the paths that a user gave to the `audio` and `series` settings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from earmark.errors import EarmarkError
from earmark.files.listing import holds_recordings


def _existing(path: str | Path) -> Path:
    if not str(path) or not Path(path).expanduser().exists():
        raise EarmarkError(f"{str(path) or 'An empty path'} does not exist.")
    return Path(path).expanduser().absolute()


def existing(paths: str | Path | Iterable[str | Path]) -> list[Path]:
    found = [_existing(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    if not found:
        raise EarmarkError("No input was given.")
    return found


def audio_input(paths: str | Path | Iterable[str | Path]) -> dict[str, Any]:
    """The settings for one or more files, folders and archives of recordings."""
    found = list(map(str, existing(paths)))
    return {"audio": found[0] if len(found) == 1 else found, "series": []}


def voices_input(paths: Sequence[str | Path]) -> dict[str, Any]:
    """The `audio` and `series` settings for recordings, or for series files."""
    found = existing(paths)
    recordings = sum(map(holds_recordings, found))
    if 2 * recordings > len(found):  # a list of a folder's files may well hold a text or two
        return audio_input(found)
    if recordings:
        raise EarmarkError("Give either recordings or series files, and not both.")
    return {"audio": "", "series": list(map(str, found))}
