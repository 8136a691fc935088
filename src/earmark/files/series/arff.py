"""WEKA's ARFF, as the UCR and UEA archives use it: plain, or with a relation for the channels."""

from __future__ import annotations

import csv
import re
from pathlib import Path

import numpy as np

from earmark.errors import EarmarkError
from earmark.files.numbers import parse_padded
from earmark.files.series.found import SeriesSet
from earmark.files.series.grid import Grid
from earmark.files.series.names import names_ids, names_labels
from earmark.files.series.table import read_tags

_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))\s*(\{|\w+)""", re.I)
NUMERIC, NOMINAL, RELATION = ("numeric", "real", "integer"), "{", "relational"


def _cells(line: str, where: str) -> list[str]:
    if line.startswith("{"):
        raise EarmarkError(f"{where}: sparse ARFF is not supported.")
    quote = next((character for character in line if character in "'\""), "'")
    separator = "," if "," in line else "\t"
    cells = next(csv.reader([line], delimiter=separator, quotechar=quote, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _parse(text: str, path: Path) -> tuple[Grid, list[str]]:
    """The cells under the attributes' names, and each attribute's type."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    grid = Grid(path, ",", [], [], [], [])
    kinds: list[str] = []
    in_data = in_relation = False
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        where = f"{path}, line {number}"
        if not line or line[0] == "%":
            continue
        if in_data:
            if len(cells := _cells(line, where)) != len(kinds):
                raise EarmarkError(f"{where}: {len(cells)} values for {len(kinds)} attributes.")
            grid.lines.append(number)
            grid.rows.append(cells)
        elif (found := _ATTRIBUTE.match(line)) and not in_relation:
            grid.header.append((found[1] or found[2] or found[3] or "").casefold())
            kinds.append(found[4].lower())
            in_relation = kinds[-1] == RELATION
        else:
            in_relation &= not line.lower().startswith("@end")
            in_data = line.lower().startswith("@data")
    if not grid.rows:
        raise EarmarkError(f"{path} holds no series.")
    return grid, kinds


def read_arff(text: str, path: Path) -> SeriesSet:
    """The class is the attribute named so, or else the last nominal one."""
    grid, kinds = _parse(text, path)
    is_relation = RELATION in kinds
    data = [
        column
        for column, (name, kind) in enumerate(zip(grid.header, kinds, strict=True))
        if kind in NUMERIC and not names_ids(name) and not names_labels(name)
    ]
    data = [kinds.index(RELATION)] if is_relation else data
    if not data:
        raise EarmarkError(f"{path} has no numeric attribute.")
    series: list[np.ndarray] = []
    for number, row in enumerate(grid.rows):
        cells, where = [row[column] for column in data], grid.where(number)
        parts = [part.split(",") for part in cells[0].split("\\n")] if is_relation else [cells]
        channels = [parse_padded(part, where) for part in parts]
        if len(set(map(len, channels))) > 1:
            raise EarmarkError(f"{where}: the channels are of different lengths.")
        if series and len(channels) != series[0].shape[1]:
            raise EarmarkError(f"{where}: {len(channels)} channel(s), not {series[0].shape[1]}.")
        series.append(np.stack(channels, axis=1))
    tags = sorted(set(range(len(kinds))) - set(data))
    nominal = [column for column in tags if kinds[column] == NOMINAL]
    named = [column for column in nominal if names_labels(grid.header[column])]
    found = read_tags(grid, series, tags, max(named or nominal, default=None))
    found.labels = ["" if label == "?" else label for label in found.labels]
    return found
