"""`python -m earmark.config.render` prints `config/config.yaml`: every default, commented."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

import yaml

from earmark.config.base import Section
from earmark.config.model import Config

HEADER = """\
# Every setting, with its default. `snakemake` reads this file; `earmark` reads a copy that you
# pass with --config, and takes single settings with --set section.key=value.
"""


def _lines(section: Section, indent: str = "") -> Iterator[str]:
    for name, field in type(section).model_fields.items():
        value, comment = getattr(section, name), f"{indent}# "
        if not indent:
            yield ""
        yield textwrap.fill(
            field.description or "", 98, initial_indent=comment, subsequent_indent=comment
        )
        if isinstance(value, Section):
            yield f"{indent}{name}:"
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent}{name}: {yaml.safe_dump([value], default_flow_style=True)[1:-2]}"


def default_config_text() -> str:
    return HEADER + "\n".join(_lines(Config.model_validate({}))) + "\n"


if __name__ == "__main__":
    print(default_config_text(), end="")
