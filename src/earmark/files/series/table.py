"""Tables with one series in each row, and perhaps a column of ids and one of labels."""

from __future__ import annotations

import re

import numpy as np

from earmark.errors import EarmarkError
from earmark.files.numbers import is_number, parse_numbers
from earmark.files.series.grid import Grid

ID_NAMES = {
    "id",
    "path",
    "file",
    "name",
    "index",
    "row",
    "no",
    "no.",
    "#",
    "",
    "unnamed: 0",
    "series",
}
LABEL_NAMES = {"label", "labels", "class", "speaker", "group", "target", "y", "category", "type"}


def _column(grid: Grid, index: int) -> list[str]:
    return [row[index] for row in grid.rows]


def _whole_numbers(cells: list[str]) -> list[int] | None:
    if not all(map(is_number, cells)):
        return None
    values = [parse_numbers([cell], "")[0] for cell in cells]
    return [int(value) for value in values] if all(v.is_integer() for v in values) else None


def _is_tag(grid: Grid, index: int, inner: int) -> bool:
    """Whether an outer column holds ids or labels, judged against the column `inner`."""
    cells = _column(grid, index)
    if 2 * sum(map(is_number, cells)) < len(cells):
        return True
    values = _whole_numbers(cells)
    if values is None:
        return False
    if _whole_numbers(_column(grid, inner)) is None:
        return True
    counts_up = len(values) > 3 and values == list(range(values[0], values[0] + len(values)))
    if index == 0 and (grid.path.suffix.lower() == ".tsv" or (counts_up and values[0] in (0, 1))):
        return True
    if 1 < len(set(values)) <= len(set(_column(grid, inner))) / 2:
        raise EarmarkError(
            f"{grid.path}: column {index + 1} may be labels or data, as all values are whole "
            "numbers. Set voices.label_column to first, last or none."
        )
    return False


def _tag_columns(grid: Grid, label_column: str) -> list[int]:
    width = len(grid.rows[0])
    named = [i for i, name in enumerate(grid.header) if name in ID_NAMES | LABEL_NAMES]
    if label_column != "auto":
        chosen = {"first": [0], "last": [width - 1], "none": []}[label_column]
        return [i for i in named if grid.header[i] in ID_NAMES and i not in chosen] + chosen
    if any(grid.header[i] in LABEL_NAMES for i in named) or width < 2:
        words = [i for i in range(width) if not any(map(is_number, _column(grid, i)))]
        return sorted({*named, *words})
    found = set(named)
    for outward in (range(width // 2), range(width - 1, width // 2, -1)):
        for index in outward[:2]:
            if index not in found and not _is_tag(grid, index, width // 2):
                break
            found.add(index)
            if len(set(_column(grid, index))) < len(grid.rows):  # labels: data follow
                break
    return sorted(found)


def read_rows(grid: Grid, label_column: str) -> tuple[list[str], list[np.ndarray], list[str]]:
    """Ids, series and labels; ids and labels are empty lists where there is no such column."""
    tags = _tag_columns(grid, label_column)
    data = [i for i in range(len(grid.rows[0])) if i not in tags]
    steps = [re.fullmatch(r"(\D*)(\d+)", grid.header[i]) for i in data if grid.header]
    if all(steps) and len({step[1] for step in steps if step}) == 1:  # t1, t2, ... in any order
        data = [
            i for _, i in sorted(zip((int(step[2]) for step in steps if step), data, strict=True))
        ]
    if not data:
        raise EarmarkError(f"{grid.path} has no column of numbers.")
    series = [
        parse_numbers([row[i] for i in data], grid.where(n))[:, None]
        for n, row in enumerate(grid.rows)
    ]
    ids: list[str] = []
    labels: list[str] = []
    for index in tags:
        cells, name = _column(grid, index), grid.header[index] if grid.header else None
        is_label = name in LABEL_NAMES or (label_column != "auto" and name not in ID_NAMES)
        if not is_label and len(set(cells)) == len(cells):
            ids = ids or cells
        elif is_label or not labels:
            # The old UCR files write the class 1 as 1.0000000e+00.
            whole = _whole_numbers(cells) if all("." in cell for cell in cells) else None
            labels = list(map(str, whole)) if whole else cells
    return ids, series, labels
