"""Numbers as spreadsheets write them."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from earmark.errors import EarmarkError
from earmark.limits import LARGEST

MISSING = ("nan", "?")
_NUMBER = re.compile(
    r"\s*[+\N{MINUS SIGN}-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?\s*", re.I
)
_PLAIN = str.maketrans({"\N{MINUS SIGN}": "-", ",": "."})


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """A number, or the mark for a missing one."""
    return is_number(cell) or cell.strip().casefold() in MISSING


def as_number(cell: str) -> float:
    return float(cell.translate(_PLAIN))


def parse_padded(cells: Sequence[str], where: str) -> np.ndarray:
    """A series without the missing values that fill it up to the length of the longest."""
    length = len(cells)
    while length > 1 and cells[length - 1].strip().casefold() in MISSING:
        length -= 1
    return parse_numbers(cells[:length], where)


def parse_numbers(cells: Sequence[str], where: str) -> np.ndarray:
    """Finite numbers, with a decimal point or comma. `where` names the file and line."""
    for cell in cells:
        if not is_number(cell):
            found = repr(cell.strip()) if cell.strip() else "an empty cell"
            raise EarmarkError(f"{where}: {found} is not a number, and values cannot be missing.")
    grouped = next((cell for cell in cells if "," in cell), None)
    if grouped and (
        any("." in cell for cell in cells)
        or (
            all(re.fullmatch(r"\D?[1-9]\d{0,2},\d{3}", c.strip()) for c in cells if "," in c)
            and not all("," in cell for cell in cells)
        )
    ):
        raise EarmarkError(
            f"{where}: the comma in {grouped!r} may mark thousands or decimals. "
            "Save the numbers with a decimal point and no thousands separator."
        )
    values = np.array([as_number(cell) for cell in cells])
    if np.abs(values).max(initial=0) > LARGEST:
        raise EarmarkError(f"{where}: a value is beyond the limit of {LARGEST:g}.")
    return values
