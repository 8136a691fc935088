"""Account for every file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.files.bundle import load
from earmark.files.entry import Entry
from earmark.files.inventory import complete, require_usable, skipped, write_inventory

Others = Sequence[Sequence[Any]]


def inventory(readers: Sequence[Path], others: Others) -> list[dict[str, Any]]:
    """Rows from the steps that decoded files, with the `others` from `listed_facts`."""
    rows = [row for path in readers for row in load(path, "files")["files"]]
    entries = [Entry(*fields) for fields in others]
    return complete(rows + [skipped(entry) for entry in entries if entry.reason], entries)


def check_usable(readers: Sequence[Path], others: Others) -> None:
    require_usable(inventory(readers, others))


def list_recordings(folder: Path, readers: Sequence[Path], others: Others) -> None:
    write_inventory(folder / "recordings.csv", inventory(readers, others))
