"""Matplotlib figures, without pyplot's global state."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from earmark.files.text import printable


@contextmanager
def figure(path: Path, width: float, height: float) -> Iterator[Any]:
    """Axes, saved as a PNG when the block ends."""
    drawing = Figure((width, height), layout="constrained")
    axes = drawing.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    yield axes
    with warnings.catch_warnings(action="ignore"):  # a name may hold glyphs that the font lacks
        drawing.savefig(path, dpi=110)


def plain(text: str, most: int = 28) -> str:
    """A user's text as a label: short, on one line, and never read as mathematics."""
    text = " ".join(printable(text).split())
    return (text if len(text) <= most else f"{text[: most - 1]}\N{HORIZONTAL ELLIPSIS}").replace(
        "$", r"\$"
    )
