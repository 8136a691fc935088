"""Users' text files, and users' names inside our own text."""

from __future__ import annotations

import os
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.limits import MAX_TABLE_BYTES


def read_text(path: Path) -> str:
    """A file saved as UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise EarmarkError(f"{path}: larger than the limit of {MAX_TABLE_BYTES >> 30} GiB.")
        data = path.read_bytes()
    except OSError as error:
        raise EarmarkError(f"Cannot read {path}: {error.strerror}.") from None
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or "\0" in str(text):
        raise EarmarkError(f"{path} is not a text file. From a spreadsheet, save it as CSV UTF-8.")
    return str(text)


def printable(name: str) -> str:
    r"""A file name as valid Unicode: a byte that is not UTF-8 becomes `\xff`."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")
