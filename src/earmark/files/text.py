"""Users' text files, and users' names inside our own text."""

from __future__ import annotations

from pathlib import Path

from earmark.errors import EarmarkError
from earmark.limits import MAX_TABLE_BYTES


def read_text(path: Path) -> str:
    """A file saved as UTF-8, UTF-16 or Windows-1252."""
    from bs4 import UnicodeDammit

    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise EarmarkError(f"{path}: larger than the limit of {MAX_TABLE_BYTES >> 30} GiB.")
        data = path.read_bytes()
    except OSError as error:
        raise EarmarkError(f"Cannot read {path}: {error.strerror}.") from None
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise EarmarkError(f"{path} is not a text file. From a spreadsheet, save it as CSV UTF-8.")
    return text


def printable(name: str) -> str:
    r"""A file name as valid Unicode: a byte that is not UTF-8 becomes `\xff`."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
