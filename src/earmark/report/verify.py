"""What the report of `verify` shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.report.page import render
from earmark.report.player import Player
from earmark.report.tables import Row, file_rows, other_columns, table_rows, with_files


def write_report(
    path: Path,
    record: dict[str, Any],
    player: Player,
    root: Path,
    rows: Sequence[Row],
    files: Sequence[Row],
    verdict: str,
) -> None:
    """`rows` are those of verify.csv, with at least `id` and `finding`."""
    differences, listed = with_files(rows, files, "id"), file_rows(files)
    player.add_rows(root, differences, "id")
    player.add_rows(root, listed)
    render(
        path,
        "verify.html",
        record=record,
        player=player,
        files=files,
        verdict=verdict,
        kinds=Counter(row["finding"] for row in rows),
        others=other_columns(rows, ("id", "finding")),
        differences=table_rows(differences, lambda row: 0),
        listed=listed,
    )
