"""One job: a function, the files it reads and the files it leaves."""

from __future__ import annotations

import importlib
import inspect
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from earmark.files.atomic import staged
from earmark.files.receipts import Receipt, publishing


@dataclass(frozen=True)
class Step:
    """Paths are relative to the output folder. `key` digests all that the result depends on."""

    rule: str
    key: str
    function: str
    inputs: dict[str, Any]  # paths, or lists of them to any depth
    arguments: dict[str, Any]
    outputs: list[str]
    is_result: bool  # it writes files for the user; any other step returns one bundle
    is_audio: bool  # whether recordings lie behind it, and not only series files
    asides: list[str]  # the inputs that only save it work
    threads: int
    megabytes: float  # of input behind it, for sizing resources
    receipt: dict[str, Any] = field(default_factory=dict)  # a result's, as the run fills it in

    @property
    def module(self) -> str:
        return self.function.rpartition(".")[0]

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
    module, _, name = step.function.rpartition(".")
    function = getattr(importlib.import_module(module), name)
    arguments = {name: deep_map(out.joinpath, paths) for name, paths in step.inputs.items()}
    arguments |= step.arguments
    if "threads" in inspect.signature(function).parameters:
        arguments["threads"] = threads
    if step.is_result:
        with publishing(out, Receipt(**step.receipt)) as stage:
            function(stage, **arguments)
    else:
        from earmark.files.bundle import save

        with staged(out, *step.outputs) as stage:
            save(stage / step.outputs[0], function(**arguments))
