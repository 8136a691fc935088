"""Digests of settings, and of the code that a function can reach."""

from __future__ import annotations

import hashlib
import json
import re
from functools import cache
from importlib.metadata import version
from typing import Any

from earmark.workflow.home import PACKAGE

# Libraries whose release can change a result, by import name.
LIBRARIES = {"sklearn": "scikit-learn", "pysilk": "silk-python"} | {
    name: name for name in ("numpy", "scipy", "torch", "av", "soundfile", "soxr", "numba")
}
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.M)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


@cache
def _module(name: str) -> tuple[str, frozenset[str]]:
    """A module's own digest and the modules it imports. Data files beside it count too."""
    if name in LIBRARIES:
        return version(LIBRARIES[name]), frozenset()
    path = PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py")
    if not name.startswith("earmark.") or not path.is_file():
        return "", frozenset()
    source = path.read_text(encoding="utf-8")
    imported = set()
    for package, names, plain in _IMPORT.findall(source):
        imported |= {(package or plain).partition(".")[0], package or plain}
        if package.startswith("earmark"):
            imported |= {f"{package}.{member}" for member in re.findall(r"\w+", names)}
    data = sorted([*path.parent.glob("templates/*"), *path.parent.glob(f"{path.stem}.json")])
    return digest([source, [file.read_text(encoding="utf-8") for file in data]]), frozenset(
        imported
    )


@cache
def code_digest(module: str) -> str:
    """Changes when `module`, or anything it imports directly or not, does."""
    found: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in found:
            found[name], imported = _module(name)
            waiting += imported
    return digest({name: value for name, value in found.items() if value})
