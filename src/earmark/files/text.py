"""Users' text files, and users' names inside our own text."""

from __future__ import annotations

import re
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.limits import MAX_TABLE_BYTES

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_DIRECTION_MARKS = re.compile(r"[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")


def read_text(path: Path) -> str:
    """A file saved as UTF-8, UTF-16 or Windows-1252."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise EarmarkError(f"{path}: larger than the limit of {MAX_TABLE_BYTES >> 30} GiB.")
        data = path.read_bytes()
    except OSError as error:
        raise EarmarkError(f"Cannot read {path}: {error.strerror}.") from None
    return as_text(data, path)


def as_text(data: bytes, path: Path) -> str:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise EarmarkError(f"{path} is not a text file. From a spreadsheet, save it as CSV UTF-8.")
    return text


def printable(name: str) -> str:
    r"""A file name as valid Unicode: a byte that is not UTF-8 becomes `\xff`."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def without_marks(text: str) -> str:
    """Without the invisible marks that set the direction of writing."""
    return _DIRECTION_MARKS.sub("", text)


def one_line(text: str) -> str:
    """A label or name that is safe to print, with single spaces."""
    return escaped(" ".join(without_marks(text).split()))


def escaped(text: str) -> str:
    r"""Text that cannot steer a terminal: an escape code becomes `\x1b`."""
    valid = without_marks(text).encode("utf-8", "backslashreplace").decode()
    return _CONTROLS.sub(lambda control: f"\\x{ord(control[0]):02x}", valid)
