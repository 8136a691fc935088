"""Fill a template. Every value is escaped."""

from __future__ import annotations

import base64
import html
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

MOST_ROWS = 6000
COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#b8860b",
    "#56b4e9",
    "#6a3d9a",
    "#8c564b",
    "#17a2a2",
    "#e7298a",
    "#66a61e",
    "#1b2a6b",
)
GREY = "#8a8a8a"
T = TypeVar("T")


def colour(cluster: int) -> str:
    return COLOURS[cluster % len(COLOURS)] if cluster >= 0 else GREY


def embedded(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def table_rows(rows: Sequence[T], urgency: Callable[[T], float]) -> list[T]:
    """All rows, or the most urgent as many as a browser sorts at ease, in their order."""
    return [
        rows[i]
        for i in sorted(sorted(range(len(rows)), key=lambda i: -urgency(rows[i]))[:MOST_ROWS])
    ]


def _cells(rows: Sequence[dict[str, Any]], columns: Sequence[tuple[str, str]]) -> Markup:
    """Table rows. A template's loop takes four times as long."""
    lines = ("<td>".join(html.escape(str(row.get(key, ""))) for key, _ in columns) for row in rows)
    return Markup("".join(f"<tr><td>{line}</tr>\n" for line in lines))


def render(path: Path, template: str, **values: Any) -> None:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "cells": _cells,
        "colour": colour,
        "compact": json.dumps,
        "percent": lambda share: (
            f"{100 * share:.0f}%"
            if 0.01 <= share <= 0.99
            else "under 1%"
            if share < 0.01
            else "over 99%"
        ),
    }
    path.write_text(pages.get_template(template).render(values), "utf-8", "backslashreplace")
