"""The rows and columns of a page's tables. The page's script draws, filters and sorts them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from earmark.files.chats.messages import TELEGRAM, WHATSAPP
from earmark.files.listing import OPENED
from earmark.report.colours import colour

MOST_ROWS = 100_000
SURE = 0.9
READ = (OPENED, WHATSAPP, TELEGRAM)  # the reasons of files that are no audio, but were of use
Row = Mapping[str, Any]
T = TypeVar("T")


class Column(NamedTuple):
    """Text, files and choices are searched. Choices and clusters (from 1) get a filter. A file
    plays the sound whose number is in the row's `KEY_sound`."""

    key: str
    title: str
    kind: Literal["text", "number", "file", "choice", "cluster", "hash"] = "text"


def table_rows(rows: Sequence[T], urgency: Callable[[T], float]) -> list[T]:
    """All rows, or the most urgent as many as a page holds, in their order."""
    ranked = sorted(range(len(rows)), key=lambda i: -urgency(rows[i]))
    return [rows[i] for i in sorted(ranked[:MOST_ROWS])]


def table_data(columns: Sequence[Sequence[str]], rows: Sequence[Row]) -> list[dict[str, Any]]:
    """The columns that hold anything, each with its values."""
    data = []
    for column in (Column(*column) for column in columns):  # type: ignore[arg-type]
        values = [row.get(column.key, "") for row in rows]
        values = ["" if value is None or value != value else value for value in values]
        if all(value == "" for value in values):
            continue
        entry = column._asdict() | {"values": values}
        if column.kind == "file":
            entry["sounds"] = [row.get(f"{column.key}_sound") for row in rows]
        if column.kind == "cluster":
            numbers = (value for value in dict.fromkeys(values) if str(value).isdecimal())
            entry["colours"] = {str(number): colour(int(number) - 1) for number in numbers}
        data.append(entry)
    return data


def other_columns(row: Row, shown: Sequence[str]) -> list[Column]:
    """A column for each key of a CSV file's row that the page has no column of its own for."""
    return [
        Column(key, key.replace("_", " ").capitalize(), "text" if isinstance(x, str) else "number")
        for key, x in row.items()
        if key not in shown
    ]


def doubt(is_placed: bool, confidence: float) -> str:
    """A recording's word in the column by which the doubtful are found."""
    return "unassigned" if not is_placed else "sure" if confidence >= SURE else "unsure"


def unused_rows(files: Sequence[Row]) -> list[dict[str, Any]]:
    """A row for each file that gave no recording."""
    return [
        {**file, "note": file["reason"], "doubt": "read" if file["reason"] in READ else "skipped"}
        for file in files
        if file["status"] == "skipped"
    ]


def file_counts(files: Sequence[Row]) -> dict[str, int]:
    doubts = [row["doubt"] for row in unused_rows(files)]
    return {"all": len(files), "read": doubts.count("read"), "skipped": doubts.count("skipped")}
