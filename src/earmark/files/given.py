"""From the paths that a user gave to the `audio` and `series` settings."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.errors import EarmarkError
from earmark.files.listing import holds_recordings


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
