"""The rows and columns of a page's tables. The page's script draws, filters and sorts them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from earmark.files.inventory import is_wrapper
from earmark.report.colours import colour

MOST_ROWS = 100_000
MOST_CHOICES = 12
SURE = 0.9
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


def other_columns(rows: Sequence[Row], shown: Sequence[str]) -> list[Column]:
    """A column for each key of a CSV file's rows that the page has no column of its own for."""
    columns = []
    for key in (key for row in rows[:1] for key in row if key not in shown):
        title, values = key.replace("_", " ").capitalize(), {row[key] for row in rows} - {"", None}
        if any(isinstance(value, float) for value in values):
            columns.append(Column(key, title, "number"))
        else:
            columns.append(Column(key, title, "choice" if len(values) <= MOST_CHOICES else "text"))
    return columns


def doubt(is_placed: bool, confidence: float) -> str:
    """A recording's word in the column by which the doubtful are found."""
    return "unassigned" if not is_placed else "sure" if confidence >= SURE else "unsure"


def file_rows(files: Sequence[Row]) -> list[dict[str, Any]]:
    """The rows of recordings.csv, each with a `note`, and its status in words as `doubt`."""
    rows = []
    for file in files:
        reason, original = file.get("reason", ""), file.get("copy_of")
        note = notes(reason, original and f"duplicate of {original}")
        rows.append({**file, "note": note, "doubt": "read" if is_wrapper(file) else file["status"]})
    return rows


def unused_rows(files: Sequence[Row]) -> list[dict[str, Any]]:
    """A row for each file that gave no recording."""
    return file_rows([file for file in files if file["status"] == "skipped"])


def with_files(rows: Sequence[Row], files: Sequence[Row], key: str) -> list[dict[str, Any]]:
    """Each row with the facts and note of the file that `key` names, as a whole or as `path#2`."""
    facts, merged = {file["path"]: file for file in file_rows(files)}, []
    for row in rows:
        file = facts.get(row[key]) or facts.get(row[key].rpartition("#")[0], {})
        merged.append({**file, **row, "note": notes(file.get("note"), row.get("note"))})
        merged[-1]["file"] = file
    return merged


def notes(*parts: str | None) -> str:
    return "; ".join(filter(None, parts))


def file_counts(files: Sequence[Row]) -> dict[str, int]:
    doubts = [row["doubt"] for row in unused_rows(files)]
    return {"all": len(files), "read": doubts.count("read"), "skipped": doubts.count("skipped")}
