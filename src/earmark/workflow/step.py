"""One job: a function, the files it reads and the files it leaves."""

from __future__ import annotations

import importlib
import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.files.atomic import staged


@dataclass(frozen=True)
class Step:
    """Paths are relative to the output folder. `key` digests all that the result depends on."""

    rule: str
    key: str
    function: str
    inputs: dict[str, Any]  # paths, or lists of them to any depth
    arguments: dict[str, Any]
    results: list[str]  # the files for the user that it writes; without any it returns a bundle
    threads: int
    megabytes: float  # of audio behind it, for sizing resources

    @property
    def outputs(self) -> list[str]:
        return self.results or [f"work/{self.rule}/{self.key}.npz"]

    @property
    def needs(self) -> list[str]:
        return list(dict.fromkeys(flatten(list(self.inputs.values()))))


def flatten(nested: Any) -> list[Any]:
    return [x for item in nested for x in flatten(item)] if isinstance(nested, list) else [nested]


def deep_map(function: Any, nested: Any) -> Any:
    is_list = isinstance(nested, list)
    return [deep_map(function, item) for item in nested] if is_list else function(nested)


def _keep_freed_memory() -> None:
    """glibc hands freed memory back to the system, and pays a page fault to get each page again,
    until it has seen one large block freed. Steps free small arrays by the million."""
    bytes(30 * 2**20)


def execute(step: Step, out: Path, threads: int) -> None:
    """Run a step. Its outputs appear only if it succeeds."""
    _keep_freed_memory()
    module, _, name = step.function.partition(":")
    function = getattr(importlib.import_module(module), name)
    arguments = {name: deep_map(out.joinpath, paths) for name, paths in step.inputs.items()}
    arguments |= step.arguments
    if "threads" in inspect.signature(function).parameters:
        arguments["threads"] = threads
    with staged(out, *step.outputs) as stage:
        if step.results:
            function(stage, **arguments)
        else:
            from earmark.files.bundle import save

            save(stage / step.outputs[0], function(**arguments))
