"""What the rules ask of a run: each job's inputs, parameters and resources."""

from __future__ import annotations

import atexit
import json
import math
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

from earmark.config.load import make_config
from earmark.errors import EarmarkError, explain
from earmark.files.text import printable
from earmark.workflow.digest import digest
from earmark.workflow.home import PACKAGE
from earmark.workflow.plan import Plan
from earmark.workflow.run import PLAN, Run, marker
from earmark.workflow.step import Step

TASK_OF = {"report_devices": "devices", "report_voices": "voices"}
TASK_OF |= {"report_experiment": "experiment", "calibrate": "calibration", "list_recordings": "all"}
Wildcards = Any


@contextmanager
def _plain_errors() -> Iterator[None]:
    """End with a message, where Snakemake would print a traceback."""
    try:
        yield
    except (EarmarkError, OSError) as error:
        status, message = explain(error)
        print(f"Error: {printable(message)}", file=sys.__stderr__)
        raise SystemExit(status) from None


class Bridge:
    """The main process plans, as targets are asked for. A cluster job reads that plan."""

    launched: ClassVar[Run | None] = None  # set by the `earmark` command, which plans first

    def __init__(self, config: Mapping[str, Any], is_main: bool, is_dry: bool) -> None:
        self.run = self.launched
        with _plain_errors():
            if is_main and not self.run:
                command = shlex.join(["snakemake", *sys.argv[1:]])
                self.run = Run(make_config(config), command, is_dry)
                atexit.register(self.run.close)
            self.out = _safe_prefix(os.path.expanduser(str(config["out"])))  # noqa: PTH111
            if self.run:
                self.plan = self.run.plan
            else:
                self.plan = Plan([Step(**s) for s in json.loads(Path(self.out, PLAN).read_bytes())])

    def path(self, name: str) -> str:
        return os.path.normpath(f"{self.out}/{name}")

    def bundle(self, rule: str) -> str:
        return self.path(f"work/{rule}/{{key}}.npz")

    def target(self, task: str) -> Callable[[Wildcards], list[str]]:
        """A task's results and their markers. Asking for the markers reruns an outdated result
        even when Snakemake's own record of its inputs is lost."""

        def paths(_: Wildcards) -> list[str]:
            if self.run:
                with _plain_errors():
                    self.run.want(task)
            wanted = self.plan.results if self.run else []
            return [self.path(name) for step in wanted for name in (*step.results, marker(step))]

        return paths

    def step(self, wildcards: Wildcards, result: str = "") -> Step:
        if not result:
            return self.plan.steps[wildcards.key]
        if self.run and not self.plan.result(result):  # a result was asked for by its file name
            with _plain_errors():
                self.run.want(TASK_OF[result])
                self.run.retire_outdated()
        step = self.plan.result(result)
        assert step is not None
        return step

    def inputs(self, result: str = "") -> Callable[[Wildcards], list[str]]:
        def paths(wildcards: Wildcards) -> list[str]:
            step = self.step(wildcards, result)
            return [self.path(name) for name in step.needs + [marker(step)] * bool(result)]

        return paths

    def job(self, result: str = "") -> Callable[[Wildcards], SimpleNamespace]:
        """The script's parameter. Snakemake need not track it: the step's key does."""
        return lambda wildcards: SimpleNamespace(
            step=vars(self.step(wildcards, result)),
            out=self.out,
            package=str(PACKAGE),
            prefix=sys.prefix,
        )

    def threads(self, result: str = "") -> Callable[[Wildcards], int]:
        return lambda wildcards: self.step(wildcards, result).threads

    def grows(
        self, base: float, per_gb: float, most: float = math.inf, result: str = ""
    ) -> Callable[..., int]:
        """A resource that rises with the job's audio up to `most`, and doubles with each retry."""

        def amount(wildcards: Wildcards, attempt: int) -> int:
            gigabytes = self.step(wildcards, result).megabytes / 1024
            return math.ceil(min(base + per_gb * gigabytes, most) * 2 ** (attempt - 1))

        return amount

    def gpus(self) -> dict[str, int]:
        count = self.run.config.resources.gpus if self.run else 0
        return {"gpu": count} if count else {}

    def on_start(self) -> None:
        if self.run:
            with _plain_errors():
                self.run.start()

    def on_success(self) -> None:
        if self.run and not self.launched:
            with _plain_errors():
                print(f"\n{printable(self.run.succeed())}\n", file=sys.stderr)

    def on_error(self) -> None:
        if self.run and not self.launched:
            with _plain_errors():
                if failure := self.run.fail():
                    print(f"\nError: {failure[1]}\n", file=sys.stderr)
                    raise SystemExit(failure[0])


def _safe_prefix(out: str) -> str:
    """Braces, commas and spaces break Snakemake's patterns: reach such a folder through a link."""
    if re.fullmatch(r"[\w./+-]+", out, re.ASCII):
        return os.path.normpath(out)
    link = Path(".snakemake", f"out-{digest(out)}")
    if not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(Path(out).absolute())
    return str(link)
