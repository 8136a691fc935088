"""Tables with one series in each row, and perhaps a column of ids and one of labels."""

from __future__ import annotations

from collections import Counter

import numpy as np

from earmark.errors import EarmarkError
from earmark.files.numbers import as_number, is_number, is_value, parse_padded
from earmark.files.series.found import SeriesSet
from earmark.files.series.grid import Grid
from earmark.files.series.names import TIME_STEMS, names_ids, names_labels, step_of

TARGETS = ("target", "y")  # with fractions, these are a regression's and no classes


def _column(grid: Grid, index: int) -> list[str]:
    return [row[index] for row in grid.rows]


def _whole_numbers(cells: list[str]) -> list[int] | None:
    if not all(map(is_number, cells)):
        return None
    values = list(map(as_number, cells))
    return [int(value) for value in values] if all(v.is_integer() for v in values) else None


def _has_fractions(cells: list[str]) -> bool:
    return _whole_numbers(list(filter(is_number, cells))) is None


def _is_tag(grid: Grid, index: int, inner: list[str]) -> bool:
    """Whether an outer column holds ids or labels, judged against some `inner` cells of data."""
    cells = _column(grid, index)
    if 2 * sum(map(is_value, cells)) < len(cells):
        return True
    values = _whole_numbers(cells)
    if values is None:
        return False
    if _has_fractions(inner):
        return True
    counts_up = len(values) > 3 and values == list(range(values[0], values[0] + len(values)))
    is_ucr = grid.path.suffix.lower() == ".tsv" and not grid.header
    if index == 0 and counts_up and values[0] in (0, 1):
        return True
    if index == 0 and is_ucr and len(set(values)) <= len(values) / 2:
        return True
    is_few = 1 < len(set(values)) <= len(set(_column(grid, len(grid.rows[0]) // 2))) / 2
    if is_few or (index == 0 and is_ucr):
        raise EarmarkError(
            f"{grid.path}: column {index + 1} may be labels or data, as all values are whole "
            "numbers. Set voices.label_column to first, last or none."
        )
    return False


def _steps(grid: Grid) -> tuple[str, dict[int, float]]:
    """The stem that most columns' names share, as t1, t2, ... do, and those columns' numbers."""
    steps = {i: step for i, name in enumerate(grid.header) if (step := step_of(name))}
    for stem, count in Counter(stem for stem, _ in steps.values()).most_common(1):
        if count > 1 and count == len(steps) and 2 * count >= len(grid.header):
            return stem, {i: number for i, (_, number) in steps.items()}
    return "", {}


def _tag_columns(grid: Grid, chosen: int | None, guess: bool) -> set[int]:
    """The columns that hold no data. Names decide where they can, and else the values."""
    width, (stem, steps) = len(grid.rows[0]), _steps(grid)
    found = {i for i, name in enumerate(grid.header) if names_ids(name)}
    found |= set() if chosen is None else {chosen}
    if not guess:
        return found
    if steps and stem in TIME_STEMS:
        return set(range(width)) - set(steps)
    labelled = {
        i
        for i, name in enumerate(grid.header)
        if names_labels(name) and (name != "y" or "x" not in grid.header)
    }
    found |= labelled
    if labelled or width < 2:
        found |= {i for i in range(width) if not any(map(is_value, _column(grid, i)))}
    middle = range(max(width // 2 - 1, 1), min(width // 2 + 2, width))
    inner = [cell for i in middle if i not in found for cell in _column(grid, i)]
    for outward in (range(width // 2), range(width - 1, width // 2, -1)):
        for index in outward[:2]:
            if index in found:
                continue
            if index in steps or (labelled and not _has_fractions(inner)):
                break
            if not _is_tag(grid, index, inner):
                break
            found.add(index)
            if len(set(_column(grid, index))) < len(grid.rows):  # labels: data follow
                break
    return found


def read_rows(grid: Grid, label_column: str) -> SeriesSet:
    width = len(grid.rows[0])
    chosen = {"first": 0, "last": width - 1}.get(label_column)
    tags, (_, steps) = _tag_columns(grid, chosen, label_column == "auto"), _steps(grid)
    data = [i for i in range(width) if i not in tags]
    if not data:
        raise EarmarkError(f"{grid.path} has no column of numbers.")
    if steps.keys() >= set(data) and _steps(grid)[0]:  # t1, t2, ... in any order
        data.sort(key=steps.__getitem__)
    series = [
        parse_padded([row[i] for i in data], grid.where(n))[:, None]
        for n, row in enumerate(grid.rows)
    ]
    return read_tags(grid, series, sorted(tags), chosen)


def read_tags(
    grid: Grid, series: list[np.ndarray], tags: list[int], label_column: int | None
) -> SeriesSet:
    """Share the columns `tags` out: one may give the ids, one the labels, and the rest nothing."""
    names = {i: grid.header[i] if grid.header else "?" for i in tags}
    cells = {i: _column(grid, i) for i in tags}
    fractions = {i for i in tags if all(map(is_value, cells[i])) and _has_fractions(cells[i])}
    distinct = [i for i in tags if len(set(cells[i])) == len(series) and i != label_column]
    named = [i for i in tags if names_labels(names[i])]
    labels = [
        *([] if label_column is None else [label_column]),
        *(i for i in named if not (i in fractions and names[i] in TARGETS)),
        *(i for i in tags if i not in distinct and i not in fractions and not names_ids(names[i])),
        *(i for i in tags if i not in distinct and i not in fractions),
    ][:1]
    ids = [
        *(i for i in distinct if names_ids(names[i]) and names[i]),
        *(i for i in distinct if i not in named and i not in fractions),
    ][:1]

    notes = list(grid.notes)
    for i in tags:
        column = f"column {names[i]!r}" if grid.header and names[i] else f"column {i + 1}"
        is_guess = is_number(cells[i][0]) and not (
            names_ids(names[i]) or i in (*named, label_column)
        )
        if i not in ids + labels:
            notes.append(f"{column} is left out")
        elif is_guess:
            notes.append(f"{column} is taken for {'ids' if i in ids else 'labels'}")
    found = cells[labels[0]] if labels else []
    # The old UCR files write the class 1 as 1.0000000e+00.
    whole = _whole_numbers(found) if all("." in cell for cell in found) else None
    return SeriesSet(cells[ids[0]] if ids else [], series, list(map(str, whole or found)), notes)
