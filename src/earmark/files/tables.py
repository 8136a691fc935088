"""CSV tables: read as people save them, written so that a spreadsheet runs nothing."""

from __future__ import annotations

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.files.text import printable, read_text
from earmark.limits import MAX_TABLE_BYTES

SEPARATORS = ",;\t|"
_FORMULA = re.compile(r"'*[\s=+\-@]")  # leading space is guarded too, as readers drop it
Row = tuple[int, dict[str, str]]


def guard(value: object) -> object:
    """A cell to write. Text that a spreadsheet would take for a formula gets a leading `'`."""
    if isinstance(value, str):
        return "'" * bool(_FORMULA.match(value)) + printable(value)
    return None if isinstance(value, float) and math.isnan(value) else value


def unguard(cell: str) -> str:
    """The inverse of `guard`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guard, columns))
        writer.writerows([guard(row.get(column)) for column in columns] for row in rows)


def records(text: str, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with its line number."""
    csv.field_size_limit(MAX_TABLE_BYTES)  # under the wrong separator, a wide row is one cell
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise EarmarkError(f"{path}, line {reader.line_num}: {error}.") from None


def _name(cell: str) -> str:
    return " ".join(cell.split()).casefold()


def read_table(path: Path, keys: Sequence[str]) -> list[Row]:
    """The rows under the header, which is the first row with one of the columns `keys`.

    Every cell stays text. Column names are lower case, and the key column is named `keys[0]`.
    """
    text = read_text(path)
    for separator in SEPARATORS:
        rows = records(text, separator, path)
        for line, cells in rows:
            header = [_name(cell) for cell in cells]
            key = next((key for key in keys if key in header), None)
            if key and sum(map(bool, header)) > 1:
                return list(_body(path, line, header, {key: keys[0]}, rows))
    raise EarmarkError(
        f"{path} has no header row with the column {keys[0]!r} and at least one more, "
        "separated by commas, semicolons or tabs."
    )


def _body(
    path: Path,
    header_line: int,
    header: list[str],
    renamed: Mapping[str, str],
    rows: Iterable[tuple[int, list[str]]],
) -> Iterator[Row]:
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise EarmarkError(f"{path}, line {header_line}: two columns are named {twice[0]!r}.")
    for line, cells in rows:
        if [_name(cell) for cell in cells] == header:
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise EarmarkError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} column names. "
                "Put quotes around a name that holds the separator."
            )
        padded = [*cells, *[""] * len(header)]
        yield (
            line,
            {renamed.get(n, n): unguard(c) for n, c in zip(header, padded, strict=False) if n},
        )
