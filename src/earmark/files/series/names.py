"""What a column's name says that it holds."""

from __future__ import annotations

import re

_ID = re.compile(
    r"(.*[ _.-])?(id|index|name|path|file|filename)|id[ _.-].*"
    r"|row|no\.?|nr\.?|#|unnamed: 0|series|sample|"
)
_LABEL = re.compile(r"(.*[ _.-])?(labels?|class|classval)|speaker|group|target|y|category|type")
_STEP = re.compile(r"(\D*?)([0-9]+(?:[.,][0-9]+)?)\s?(?:m?s)?")
# Stems of names that count time, as against f1, f2 and f3, which may stand beside other features.
TIME_STEMS = ("", "t", "time", "step", "frame", "x", "v", "att", "value", "sample")


def names_ids(name: str) -> bool:
    return _ID.fullmatch(name) is not None


def names_labels(name: str) -> bool:
    return _LABEL.fullmatch(name) is not None


def step_of(name: str) -> tuple[str, float] | None:
    """The stem and the number of a name such as t12."""
    found = _STEP.fullmatch(name)
    return (found[1].rstrip(" _.="), float(found[2].replace(",", "."))) if found else None
