"""Fill a template. Every value is escaped."""

from __future__ import annotations

import base64
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from earmark.files.text import printable
from earmark.report.colours import colour
from earmark.report.privacy import command_without_folders, without_folders, without_user
from earmark.report.tables import file_counts, table_data, table_rows

NOT_UTF8 = re.compile("[\udc80-\udcff]")  # such a byte of a file name


def embedded(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def percent(share: float) -> str:
    """A chance, never rounded to certainty."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{100 * share:.0f}%"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _script_data(value: Any) -> Markup:
    """JSON that cannot end the script element it stands in."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=lambda x: x.item())
    text = NOT_UTF8.sub(lambda byte: f"\\{printable(byte[0])}", text)  # as the CSV files spell it
    return Markup(text.replace("<", "\\u003c"))


def _css_text(text: str) -> Markup:
    return Markup("".join(f"\\{ord(letter):06x}" for letter in text))


@cache
def _pages() -> Environment:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "colour": colour,
        "command_without_folders": command_without_folders,
        "compact": lambda value: json.dumps(value, ensure_ascii=False),
        "counted": counted,
        "css_text": _css_text,
        "file_counts": file_counts,
        "noted_first": lambda rows: table_rows(rows, lambda row: bool(row["note"])),
        "percent": percent,
        "script_data": _script_data,
        "table_data": table_data,
        "without_folders": without_folders,
    }
    return pages


def compile_page(template: str) -> None:
    """Ahead of its first `render`."""
    for name in (template, "base.html", "parts.html"):
        _pages().get_template(name)


def render(path: Path, template: str, **values: Any) -> None:
    """A template that extends base.html needs `record`, and a `player` if it has sounds."""
    page = without_user(_pages().get_template(template).render(values))
    path.write_text(page, "utf-8", "backslashreplace")
