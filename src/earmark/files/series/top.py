"""Where a table's series begin: below its title and its header, if it has them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.errors import EarmarkError
from earmark.files.numbers import as_number, is_number, is_value
from earmark.files.series.names import names_ids, names_labels, step_of

Rows = list[tuple[int, list[str]]]
PROBE_ROWS = 20
FEWEST_TIMES = 3
ALSO_LABELS = ("y", "no", "")  # names of columns that a first series may well carry itself


def is_words(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_value, cells)) < sum(map(bool, cells))


def split_top(rows: Rows, width: int, path: Path) -> tuple[Rows, list[str], Rows]:
    """The title's rows, the header (empty if none) and the series. One row of `width` cells is
    not words."""
    first = next(n for n, (_, row) in enumerate(rows) if len(row) == width and not is_words(row))
    above, body = rows[:first], rows[first:]
    wide = [n for n, (_, row) in enumerate(above) if is_words(row) and len(row) >= width - 1]
    named = [n for n in wide if len(above[n][1]) == width]
    # A header may go on over empty columns, or leave the ids' column unnamed, as R's does.
    named = named or [n for n in wide if all(map(step_of, above[n][1][-2:]))]
    named = named or [n for n in wide if width > 2 and not is_number(body[0][1][0])]
    if named:
        at = max(named, key=lambda n: (len(set(above[n][1])), n))  # of names, and not of units
        header = [""] * (width - len(above[at][1])) + above[at][1]
        title, between = above[:at], above[at + 1 :]
    elif _is_row_of_times(body, path):
        return above, body[0][1], body[1:]
    else:
        header, title, between = [], [], above
    short = [row for row in between if _may_be_a_series(row[1], body[0][1])]
    return title + [row for row in between if row not in short], header, short + body


def _may_be_a_series(cells: list[str], usual: list[str]) -> bool:
    """Whether a row has values, and words only where a usual row has its id or label."""
    words = [n for n, cell in enumerate(cells) if cell and not is_value(cell)]
    tags = [n for n, cell in enumerate(usual) if not is_value(cell)]
    tags += [n + len(cells) - len(usual) for n in tags]  # counted from the end
    is_tagged = set(words) <= set(tags) and len(words) <= len(tags) // 2
    return any(map(is_value, cells)) and (is_tagged or len(words) <= len(cells) // 4)


def _numbers(cells: Sequence[str]) -> np.ndarray:
    return np.array([as_number(cell) for cell in cells if is_number(cell)])


def _is_evenly_rising(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return len(values) >= FEWEST_TIMES and steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.02)


def _is_row_of_times(rows: Rows, path: Path) -> bool:
    """Whether the first row, though mostly numbers, is a header such as `id,0,10,20`."""
    (line, cells), below = rows[0], [row for _, row in rows[1:]]
    if not below:
        return False
    times = _numbers(cells)
    is_rising = len(times) > 1 and bool((np.diff(times) > 0).all())
    for column, name in enumerate(map(str.casefold, cells)):
        under = [row[column] for row in below if column < len(row)]
        is_known = (names_ids(name) or names_labels(name)) and cells[column] not in under
        if is_known and (is_rising or (name not in ALSO_LABELS and name.isalpha())):
            return True

    others = [_numbers(row) for row in below[:PROBE_ROWS]]
    if not _is_evenly_rising(times) or any(map(_is_evenly_rising, others)):
        return False
    is_whole, has_fractions = not (times % 1).any(), any((row % 1).any() for row in others)
    if is_whole and has_fractions and times[0] in (0, times[1] - times[0]):
        return True
    is_long = len(times) > FEWEST_TIMES + 1
    if (times[0] == 0 and len(times) > FEWEST_TIMES) or is_long or (is_whole and has_fractions):
        raise EarmarkError(
            f"{path}, line {line}: these evenly rising numbers may be a header of times, or a "
            "series. Put a header of names such as t1, t2, t3 in their place, or above them."
        )
    return False
