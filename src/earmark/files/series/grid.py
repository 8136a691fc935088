"""A text file as a grid of cells, without its title, header and empty rows or columns."""

from __future__ import annotations

import shlex
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earmark.errors import EarmarkError, some
from earmark.files.numbers import as_number, is_number, is_value
from earmark.files.series.top import Rows, is_words, split_top
from earmark.files.tables import records

WHITESPACE = " "
PROBE_LINES = 50
TOTALS = ("total", "totals", "sum", "mean", "average")  # a spreadsheet's last row


@dataclass
class Grid:
    """All rows are equally long. `header` is empty where the file has none. `notes` say which
    rows were left out."""

    path: Path
    separator: str
    header: list[str]
    lines: list[int]
    rows: list[list[str]]
    notes: list[str]

    def where(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"


def _words(line: str) -> list[str]:
    return (
        shlex.split(line.replace("'", r"\'"))
        if line.count('"') % 2 == 0 and '"' in line
        else line.split()
    )


def _split(text: str, separator: str, path: Path) -> Rows:
    if separator == WHITESPACE:
        return [(n, _words(line)) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    return [(n, [cell.strip() for cell in cells]) for n, cells in records(text, separator, path)]


def _is_comment(cells: list[str], separator: str) -> bool:
    return cells[0].startswith("# ") or (cells[0] == "#" and separator == WHITESPACE)


def _separator(text: str, path: Path) -> str:
    """The one that leaves the largest share of cells numbers; commas last, as they may be
    decimal."""
    probe = "\n".join([line for line in text.splitlines() if line.strip()][:PROBE_LINES])

    def share(separator: str) -> float:
        rows = [cells for _, cells in _split(probe, separator, path) if len(cells) > 1]
        cells = [cell for row in rows[len(rows) // 2 :] for cell in row if cell]
        found = sum(is_value(cell) and cell[-1] != "," for cell in cells)
        return found / len(cells) if 2 * len(rows) > probe.count("\n") and cells else 0

    shares = {separator: share(separator) for separator in ("\t", ";", "|", WHITESPACE, ",")}
    return next(s for s, value in shares.items() if value >= 0.75 * max(shares.values()))


def _ends_in_a_total(rows: Rows, path: Path) -> bool:
    """Whether the last row is named as a total, and is the sum or mean of the rows above."""
    (line, last), above = rows[-1], [cells for _, cells in rows[:-1]]
    name = next(filter(None, last))
    is_label = any(cells[0].casefold().rstrip(":") in TOTALS for cells in above)
    if name.casefold().rstrip(":") not in TOTALS or is_label or not above:
        return False
    for column, cell in enumerate(last):
        values = [as_number(row[column]) for row in above if is_number("".join(row[column:][:1]))]
        if is_number(cell) and values:
            rounding = 10.0 ** -len(cell.replace(",", ".").partition(".")[2]) * len(values)
            if not np.isclose([sum(values), np.mean(values)], as_number(cell), atol=rounding).any():
                raise EarmarkError(
                    f"{path}, line {line}: the row {name!r} is not the sum or mean of those above "
                    "it. Delete it or, if it is a series, rename it."
                )
    return True


def _left_out(rows: Rows, what: str) -> list[str]:
    lines = ", ".join(str(line) for line, _ in rows[:5]) + ", ..." * (len(rows) > 5)
    return [f"line{'s' * (len(rows) > 1)} {lines} left out as {what}"] if rows else []


def read_grid(text: str, path: Path) -> Grid:
    separator = _separator(text, path)
    rows = [(line, cells) for line, cells in _split(text, separator, path) if any(cells)]
    for _, cells in rows:
        while not cells[-1]:
            cells.pop()
    comments = [row for row in rows if _is_comment(row[1], separator)]
    rows = [row for row in rows if not _is_comment(row[1], separator)]
    widths = Counter(len(cells) for _, cells in rows if not is_words(cells))
    if not widths:
        raise EarmarkError(f"{path} holds no rows of numbers.")
    width = max(widths, key=lambda width: (widths[width], width))

    title, header, rows = split_top(rows, width, path)
    notes = _left_out(title, "a title") + _left_out(comments, "comments")
    if header and not is_words(header):
        notes.append("the first row of numbers is taken for a header")
    rows = [(line, cells) for line, cells in rows if cells != header]
    if not rows:
        raise EarmarkError(f"{path} holds no rows of numbers under its header.")
    if _ends_in_a_total(rows, path):
        notes += _left_out([rows.pop()], "a total")
    for line, cells in rows:
        if len(cells) != width:
            raise EarmarkError(
                f"{path}, line {line}: {len(cells)} cells, where the other rows have {width}. "
                "For series of unequal length, fill the rows up with NaN, or use the .ts layout."
            )
    used = [i for i in range(width) if any(cells[i] for _, cells in rows)]
    if empty := [header[i] for i in sorted(set(range(len(header))) - set(used)) if header[i]]:
        notes.append(f"left out for having no values: {some(empty)}")
    return Grid(
        path,
        separator,
        [header[i].casefold() for i in used] if header else [],
        [line for line, _ in rows],
        [[cells[i] for i in used] for _, cells in rows],
        notes,
    )
