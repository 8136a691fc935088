"""Digests of settings, and of the code that a function can reach."""

from __future__ import annotations

import ast
import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from earmark.home import PACKAGE
from earmark.libraries import LIBRARIES, release

BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def imports(statements: Sequence[ast.AST], package: str) -> Iterator[str]:
    """All that may be a module among the names imported, at any depth of the code."""
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (base := resolve_name("." * node.level + (node.module or ""), package))
            yield from (f"{base}.{alias.name}" for alias in node.names)
        for block in BLOCKS:
            yield from imports(getattr(node, block, ()), package)


@cache
def _data(folder: Path) -> dict[str, str]:
    """Hashes of the files beside a package's modules that are no code: weights and templates."""
    files = [*folder.iterdir(), *folder.glob("templates/*")]
    return {
        file.name: hashlib.sha256(file.read_bytes()).hexdigest()
        for file in files
        if file.suffix not in (".py", ".pyc", ".typed") and file.name[0] != "." and file.is_file()
    }


@cache
def _module(name: str) -> tuple[Any, set[str]]:
    """What identifies a module, and the modules that it needs."""
    top = name.partition(".")[0]
    if top != "earmark":
        return (release(top) if name in LIBRARIES else None), {top}
    path = PACKAGE.joinpath(*name.split(".")[1:])
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    if name == top or not path.is_file():  # the top package only names the API, lazily
        return None, set()
    source, parent = path.read_bytes(), name.rpartition(".")[0]
    imported = imports(ast.parse(source).body, name if path.stem == "__init__" else parent)
    data = {} if path.stem == "__init__" else _data(path.parent)
    return [hashlib.sha256(source).hexdigest(), data], {parent, *imported}


@cache
def code_digest(module: str) -> str:
    """Changes when `module`, or anything it imports directly or not, does."""
    found: dict[str, Any] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in found:
            found[name], imported = _module(name)
            waiting += imported
    return digest({name: value for name, value in found.items() if value})
