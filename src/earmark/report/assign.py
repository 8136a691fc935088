"""What the report of `assign` shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.report.page import render
from earmark.report.player import Player
from earmark.report.tables import Row, doubt, other_columns, table_rows, unused_rows, with_files

OWN_COLUMNS = ("path", "segment", "cluster", "confidence", "note")


def write_report(
    path: Path,
    record: dict[str, Any],
    player: Player,
    root: Path,
    rows: Sequence[Row],
    files: Sequence[Row],
    is_voices: bool,
) -> None:
    """`rows` are those of assigned.csv."""
    placed = with_files(rows, files, "path")
    for row in placed:
        row["doubt"] = doubt(row["cluster"] not in ("", None), row["confidence"])
    player.add_rows(root, sorted(placed, key=lambda row: row["confidence"]))
    sizes = Counter(row["cluster"] for row in placed if row["doubt"] != "unassigned")
    sure = Counter(row["cluster"] for row in placed if row["doubt"] == "sure")
    table = [*placed, *unused_rows(files)]
    render(
        path,
        "assign.html",
        record=record,
        player=player,
        files=files,
        is_voices=is_voices,
        doubts=Counter(row["doubt"] for row in placed),
        clusters=[
            {"cluster": name, "sure": sure[name], "unsure": size - sure[name]}
            for name, size in sizes.most_common()
        ],
        others=other_columns(rows, OWN_COLUMNS),
        table=table_rows(table, lambda row: -row.get("confidence", 0)),
        total=len(table),
    )
