"""Between Snakemake and a run: each job's files and resources."""

from __future__ import annotations

import atexit
import json
import math
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

from snakemake.io import ancient, flag
from snakemake.logging import logger
from snakemake.path_modifier import PATH_MODIFIER_FLAG

from earmark.config.load import make_config, own_keys
from earmark.config.model import Config
from earmark.errors import EarmarkError
from earmark.home import PACKAGE
from earmark.workflow.digest import digest
from earmark.workflow.edges import every_shard, output_of
from earmark.workflow.handlers import fork_job, join_handlers, plain_errors, quote_python
from earmark.workflow.rules import Directive, Rule
from earmark.workflow.run import PLAN, Run
from earmark.workflow.step import Step, flatten

Wildcards = Any
CHECKPOINT = "await_inputs"


class Bridge:
    """The main process plans, as files are asked for. A cluster job reads that plan."""

    launched: ClassVar[Run | None] = None  # set by the `earmark` command, which plans first

    @classmethod
    def of(cls, workflow: Any, given: Mapping[str, Any]) -> Bridge:
        """One for each output folder: every `use rule` reads a module's Snakefile anew."""
        is_module = not workflow.modifier.is_main_snakefile()
        with plain_errors():
            config = make_config(own_keys(given, logger.warning) if is_module else given)
            out = str(workflow.modifier.modify_path(os.path.expanduser(config.out)))  # noqa: PTH111
            config = config.model_copy(update={"out": out})
            bridges = vars(workflow).setdefault("earmark_bridges", {})
            if out not in bridges:
                bridges[out] = cls(workflow, config, is_module)
            elif bridges[out].config != config:
                raise EarmarkError(f"Two configs write to {out}: give each its `out` or `prefix`.")
        return bridges[out]

    def __init__(self, workflow: Any, config: Config, is_module: bool) -> None:
        self.workflow, self.is_module, self.run = workflow, is_module, self.launched
        self.config = self.run.config if self.run else config
        self._out = _safe_prefix(config.out)
        if workflow.is_main_process and not self.run:
            command = shlex.join(["snakemake", *sys.argv[1:]])
            self.run = Run(config, command, workflow.output_settings.dryrun, rules={})
            atexit.register(self.run.close)
        self._names: dict[str, str] = {}  # ours, by Snakemake's: a module may rename its rules
        self._awaited: list[str] = []
        self._has_handlers = False
        if not workflow.is_main_process:
            quote_python()

    def out(self, name: str) -> str:
        """The path of a file under the output folder. A module's `prefix` is in it already."""
        return flag(os.path.normpath(f"{self._out}/{name}"), PATH_MODIFIER_FLAG)

    def grows(self, **resources: tuple[float, ...]) -> dict[str, Callable[..., int]]:
        """Resources that rise with the job's input, and double with each retry."""

        def growing(base: float, per_gb: float, most: float = math.inf) -> Callable[..., int]:
            def amount(wildcards: Wildcards, attempt: int, rulename: str) -> int:
                gigabytes = self._step(self._names[rulename], wildcards).megabytes / 1024
                return math.ceil(min(base + per_gb * gigabytes, most) * 2 ** (attempt - 1))

            return amount

        return {name: growing(*terms) for name, terms in resources.items()}

    def files(self, rule: str, **wildcards: Any) -> Callable[[Wildcards], list[str]]:
        """An input function for a user's rule: the output of `rule`, for each shard it has."""
        request = digest([rule, wildcards])

        def paths(_: Wildcards) -> list[str]:
            if not self.run:
                return [self.out(name) for name in self._stored["asked"][request]]
            with self._planning() as run:
                is_sharded = "shard" in run.plan.rules[rule].wildcards
                edge = (every_shard if is_sharded else output_of)(rule, **wildcards)
                run.asked[request] = [step.outputs[0] for step in flatten(edge(run.plan.root))]
                return [self.out(name) for name in run.asked[request]]

        return paths

    def wait_for(self, files: list[str]) -> None:
        """Have a user's rules make `files` before Earmark lists its input."""
        self._awaited += files

    def awaited(self, _: Wildcards = None) -> list[str]:
        """The inputs that a user's rules make."""
        return [flag(path, PATH_MODIFIER_FLAG) for path in self._upstream]

    @cached_property
    def _upstream(self) -> list[str]:
        config = self.config
        tables = [feature.vectors for feature in config.features.values()]
        named = [*config.audio_paths, *config.series, config.labels, config.references, *tables]
        given = map(os.path.normpath, filter(None, named))
        made = [p for p in given if any(rule.is_producer(p) for rule in self.workflow.rules)]
        return [*self._awaited, *made]

    def adopt(self, rules: Any, checkpoints: Any) -> None:
        """Hand the rules to the plan, and have Snakemake ask the plan for their files."""
        for name, proxy in rules._rules.items():
            rule = proxy.rule
            if not getattr(rule, "ruleinfo", None) or hasattr(rule, "is_adopted"):
                continue
            rule.is_adopted, self._names[rule.name] = True, name
            if name == CHECKPOINT:
                self._checkpoint = getattr(checkpoints, name)
                continue
            declared = self._declared(name, rule.ruleinfo)
            if self.run:
                self.run.plan.rules[name] = declared
            rule.input.clear()
            rule.input._names.clear()
            rule.set_input(partial(self._inputs, declared))
            if declared.function:
                self._equip(rule, declared)

    def _declared(self, name: str, info: Any) -> Rule:
        inputs = Directive(info.input.paths, info.input.kwpaths) if info.input else Directive()
        outputs = [os.path.relpath(p, self._out) for p in info.output.paths] if info.output else []
        threads = info.threads if isinstance(info.threads, int) else 1
        params = Directive(*info.params or ())
        return Rule.declared(name, inputs, params, outputs, threads, info.conda_env or "")

    def _equip(self, rule: Any, declared: Rule) -> None:
        """Give a step's rule its script's one param, a log and a benchmark file."""
        rule.params.clear()
        rule.params._names.clear()
        rule.set_params(job=partial(self._job, declared.name))
        if self.run:
            run, script = self.run, rule.run_func  # the linter needs a function, not a partial
            rule.run_func = lambda *arguments: fork_job(run, script, *arguments)
        parts = [] if declared.is_result else [Path(declared.outputs[0]).stem]
        stem = ".".join([declared.name, *parts])
        if not rule.log:
            rule.log_modifier = rule.output_modifier
            rule.set_log(self.out(f"work/logs/{stem}.log"))
        if not rule.benchmark:
            rule.benchmark_modifier = rule.output_modifier
            rule.benchmark = self.out(f"work/benchmarks/{stem}.tsv")

    def _inputs(self, rule: Rule, wildcards: Wildcards) -> list[str]:
        if rule.function:
            step = self._step(rule.name, wildcards)
            needed = [self.out(name) for name in step.needs if name not in step.asides]
            return needed + [ancient(self.out(x)) for x in step.asides if self._awaits(step, x)]
        if not self.run:
            return []
        with self._planning() as run:
            return [self.out(name) for step in run.want(rule.name) for name in step.outputs]

    def _awaits(self, step: Step, aside: str) -> bool:
        """A finished step must not be done again because an input that saves it work is missing."""
        run = self.run
        return run is not None and ((run.out / aside).exists() or not run.is_done(step))

    def _job(self, rule: str, wildcards: Wildcards, output: Any) -> SimpleNamespace:
        """The script's param. The step's key tracks it. Snakemake, which would import pandas to
        do so, leaves alone a param that takes `output`."""
        step = vars(self._step(rule, wildcards))
        return SimpleNamespace(step=step, out=self._out, package=str(PACKAGE), prefix=sys.prefix)

    @cached_property
    def _stored(self) -> dict[str, Any]:
        return json.loads(Path(self._out, PLAN).read_bytes())

    def _step(self, rule: str, wildcards: Wildcards) -> Step:
        key = wildcards.get("key")
        if not self.run:
            return Step(**self._stored["steps"][key or rule])
        if key in self.run.plan.steps:
            return self.run.plan.steps[key]
        with self._planning() as run:
            return self._find(run, rule, key) if key else self._result(run, rule)

    def _find(self, run: Run, rule: str, key: str) -> Step:
        """An intermediate file was asked for by its name: plan targets until one has it."""
        for target in (name for name, one in run.plan.rules.items() if not one.function):
            with suppress(EarmarkError):
                run.plan.want(target)
            if key in run.plan.steps:
                return run.plan.steps[key]
        raise EarmarkError(
            f"This config and input give no file of {rule} with the key {key}. "
            "A dry run (-n) lists their files."
        )

    def _result(self, run: Run, rule: str) -> Step:
        """A result's name is fixed, so Snakemake must be told when it is out of date."""
        (step,) = run.want(rule)
        if not run.is_done(step):
            self.workflow.dag.forcefiles.update(map(self.out, step.outputs))
        return step

    @contextmanager
    def _planning(self) -> Iterator[Run]:
        assert self.run is not None
        with plain_errors():
            self.run.claim(is_shared=self.is_module)
        if not self._has_handlers:
            join_handlers(self.workflow, self.run, self._names, bool(self.launched))
            self._has_handlers = True
        if self._upstream:
            self._checkpoint.get(key=digest(self._upstream))
        planned = len(self.run.plan.steps), len(self.run.results)
        with plain_errors():
            yield self.run
            if self.run.has_started and planned != (
                len(self.run.plan.steps),
                len(self.run.results),
            ):
                self.run.start(s for s in self.run.results.values() if not self.run.is_done(s))


def _safe_prefix(out: str) -> str:
    """Braces, commas and spaces break Snakemake's patterns: reach such a folder through a link."""
    if re.fullmatch(r"[\w./+-]+", out, re.ASCII):
        return os.path.normpath(out)
    link = Path(".snakemake", f"out-{digest(out)}")
    if not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(Path(out).absolute())
    return str(link)
