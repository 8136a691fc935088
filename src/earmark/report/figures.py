"""Matplotlib figures, without pyplot's global state."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from earmark.files.text import printable


@contextmanager
def figure(
    path: Path | io.BytesIO, width: float, height: float, has_axes: bool = True
) -> Iterator[Any]:
    """Axes, saved as a PNG when the block ends. Without `has_axes` they are hidden and fill the
    picture, which saves measuring every text for the layout."""
    drawing = Figure((width, height), layout="constrained" if has_axes else "none")
    axes = drawing.subplots() if has_axes else drawing.add_axes((0, 0, 1, 1))
    axes.axis(has_axes)
    axes.spines[["top", "right"]].set_visible(False)
    yield axes
    with warnings.catch_warnings(action="ignore"):  # a name may hold glyphs that the font lacks
        drawing.savefig(path, dpi=110, pil_kwargs={"compress_level": 3})


def load_fonts() -> None:
    """And the rest that a process's first figure needs."""
    with figure(io.BytesIO(), 1, 1) as axes:
        axes.set_title("0", weight="bold")


def plain(text: str, most: int = 28) -> str:
    """A user's text as a label: on one line, never read as mathematics, and cut in the middle if
    it is long, as paths differ most at their end."""
    text, start = " ".join(printable(text).split()), most // 5
    short = text if len(text) <= most else f"{text[:start]}…{text[start + 1 - most :]}"
    return short.replace("$", r"\$")
