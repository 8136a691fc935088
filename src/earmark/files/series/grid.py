"""A text file as a grid of cells, without its title, header and empty rows or columns."""

from __future__ import annotations

import shlex
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.files.numbers import is_number
from earmark.files.tables import records

WHITESPACE = " "
PROBE_LINES = 50
TOTALS = ("total", "totals", "sum", "mean", "average")  # a spreadsheet's last row
Rows = list[tuple[int, list[str]]]


@dataclass
class Grid:
    """All rows are equally long. `header` is empty where the file has none."""

    path: Path
    separator: str
    header: list[str]
    lines: list[int]
    rows: list[list[str]]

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
        rows = [(n, _words(line)) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    else:
        rows = [
            (n, [cell.strip() for cell in cells]) for n, cells in records(text, separator, path)
        ]
    return [
        (n, cells)
        for n, cells in rows
        if cells
        and not ((cells[0].startswith("#") and len(cells[0]) == 1) or cells[0].startswith("# "))
    ]


def _separator(text: str, path: Path) -> str:
    """The one that leaves the largest share of cells numbers; commas last, as they may be
    decimal."""
    probe = "\n".join([line for line in text.splitlines() if line.strip()][:PROBE_LINES])

    def share(separator: str) -> float:
        rows = [cells for _, cells in _split(probe, separator, path) if len(cells) > 1]
        cells = [cell for row in rows[len(rows) // 2 :] for cell in row if cell]
        found = sum(is_number(cell) and cell[-1] != "," for cell in cells)
        return found / len(cells) if 2 * len(rows) > probe.count("\n") and cells else 0

    shares = {separator: share(separator) for separator in ("\t", ";", "|", WHITESPACE, ",")}
    return next(s for s, value in shares.items() if value >= 0.75 * max(shares.values()))


def _is_header(cells: list[str], is_first: bool) -> bool:
    """Mostly words, or column numbers that count up from 0 or 1."""
    filled = [cell for cell in cells if cell]
    numbers = [cell for cell in filled if is_number(cell)]
    counts_up = any(numbers == [str(i + start) for i in range(len(numbers))] for start in (0, 1))
    return 2 * len(numbers) < len(filled) or (is_first and counts_up and len(numbers) > 2)


def read_grid(text: str, path: Path) -> Grid:
    separator = _separator(text, path)
    rows = _split(text, separator, path)
    for _, cells in rows:
        while cells and not cells[-1]:
            cells.pop()
    widths = Counter(len(cells) for _, cells in rows if not _is_header(cells, False))
    if not widths:
        raise EarmarkError(f"{path} holds no rows of numbers.")
    width = widths.most_common(1)[0][0]
    has_fractions = any(not cell.lstrip("-").isdigit() and is_number(cell) for cell in rows[-1][1])

    header: list[str] = []
    while True:
        cells = rows[0][1]
        is_title = len(cells) < width / 2 and not all(map(is_number, cells))
        is_named = not all(map(is_number, cells))
        if not is_title and not _is_header(cells, not header and (has_fractions or is_named)):
            break
        header = cells if len(cells) == width else header
        rows.pop(0)
        if not rows:
            raise EarmarkError(f"{path} holds no rows of numbers.")

    rows = [(line, cells) for line, cells in rows if cells != header]
    if sum(cells[0].casefold().rstrip(":") in TOTALS for _, cells in rows) == 1 < len(rows):
        rows = rows[:-1] if rows[-1][1][0].casefold().rstrip(":") in TOTALS else rows
    for line, cells in rows:
        if len(cells) != width:
            raise EarmarkError(
                f"{path}, line {line}: {len(cells)} cells, where the other rows have {width}. "
                "For series of unequal length, use the .ts or the block layout."
            )
    used = [i for i in range(width) if any(cells[i] for _, cells in rows)]
    return Grid(
        path,
        separator,
        [header[i].casefold() for i in used] if header else [],
        [line for line, _ in rows],
        [[cells[i] for i in used] for _, cells in rows],
    )
