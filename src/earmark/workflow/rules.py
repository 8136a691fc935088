"""The rules as data: as Snakemake has read them, or read without loading all of Snakemake."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from earmark.config.model import Config
from earmark.home import workflow_home


class Directive(NamedTuple):
    unnamed: tuple[Any, ...] = ()
    named: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Rule:
    """A target has only `edges`. `outputs` are patterns, relative to the output folder."""

    name: str
    function: str
    edges: tuple[Any, ...]
    inputs: Mapping[str, Any]
    sections: tuple[Any, ...]
    params: Mapping[str, Any]
    outputs: list[str]
    threads: int
    environment: str  # its file in envs/

    @classmethod
    def declared(
        cls,
        name: str,
        inputs: Directive,
        params: Directive,
        outputs: list[str],
        threads: int,
        environment: str,
    ) -> Rule:
        named = dict(params.named)
        function = f"earmark.steps.{named.pop('step')}" if "step" in named else ""
        return cls(name, function, *inputs, params.unnamed, named, outputs, threads, environment)

    @property
    def is_result(self) -> bool:
        """Whether it writes files for the user, and not one intermediate file."""
        return "{key}" not in self.outputs[0]

    @property
    def wildcards(self) -> list[str]:
        return [name for name in re.findall(r"{(\w+)}", self.outputs[0]) if name != "key"]


class _Reader:
    """Stands in for Snakemake's `workflow`, and for the Snakefile's `RUN`, and notes the rules.

    Snakemake's parser turns each directive into a call of a method of that name. Importing the
    parser takes a tenth of the time of importing the rest.
    """

    awaited = None

    def __init__(self, config: Config) -> None:
        self.config, self.snakefile = config, workflow_home() / "Snakefile"
        self._directives: dict[str, dict[str, Directive]] = {}
        self._current: dict[str, Directive] = {}
        self._names = dict.fromkeys(("report", "directory", "touch"), lambda path, **_: path)
        self._names |= {"workflow": self, "config": {}, "rules": None, "checkpoints": None}  # type: ignore[dict-item]

    def __getattr__(self, directive: str) -> Callable[..., Any]:
        def note(*unnamed: Any, **named: Any) -> Callable[[Any], Any]:
            self._current[directive] = Directive(unnamed, named)
            return lambda function: function

        return note

    def rule(self, name: str, **_: Any) -> Callable[[Any], Any]:
        self._current = self._directives[name] = {}
        return lambda function: function

    def include(self, name: str) -> None:
        from snakemake.parser import parse

        path = workflow_home() / name
        source: Any = SimpleNamespace(get_path_or_uri=lambda **_: str(path))
        files: Any = SimpleNamespace(open=lambda _: Path.open(path, encoding="utf-8"))
        code, _ = parse(source, SimpleNamespace(sourcecache=files), {})
        exec(compile(code, path, "exec"), self._names)

    def out(self, name: str) -> str:
        return name

    def grows(self, **_: Any) -> dict[str, Any]:
        return {}

    def rules(self) -> dict[str, Rule]:
        self.include("Snakefile")
        return {
            name: Rule.declared(
                name,
                noted.get("input", Directive()),
                noted.get("params", Directive()),
                list(noted.get("output", Directive()).unnamed),
                noted.get("threads", Directive((1,))).unnamed[0],
                noted.get("conda", Directive(("",))).unnamed[0],
            )
            for name, noted in self._directives.items()
        }


def read_rules(config: Config) -> dict[str, Rule]:
    return _Reader(config).rules()


def connect(workflow: Any, config: Mapping[str, Any]) -> Any:
    """The Snakefile's `RUN`."""
    if isinstance(workflow, _Reader):
        return workflow
    from earmark.workflow.bridge import Bridge

    return Bridge.of(workflow, config)
