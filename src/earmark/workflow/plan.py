"""From rules to steps, each named by a digest of everything that its result depends on.

A changed setting, input or module gives a step, and all steps after it, a new file name. So a
stale file can never be taken for a current one, and an unaffected one is always found again.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, NamedTuple, TypeVar

from earmark.config.model import Config
from earmark.workflow.digest import code_digest, digest
from earmark.workflow.rules import Rule
from earmark.workflow.sources import Sources
from earmark.workflow.step import Step, deep_map, flatten

ABSENT = object()  # an input or param that is left out of the call
LONGEST_LABEL = 60
T = TypeVar("T")


class Aside(NamedTuple):
    """A param or input whose `value`, such as where a file lies, cannot change the result. The
    key takes its `identity` instead, such as the file's hash."""

    value: Any
    identity: Any = None


@dataclass(frozen=True)
class Job:
    """What a rule's inputs and params are functions of."""

    plan: Plan
    config: Config
    wildcards: Mapping[str, Any] = field(default_factory=dict)

    @property
    def sources(self) -> Sources:
        return self.plan.sources

    def value(self, item: Any) -> Any:
        return deep_map(lambda one: one(self) if callable(one) else one, item)

    def vary(self, config: Config | None = None, **wildcards: Any) -> Job:
        """This job with more wildcards. A sweep also gives another `config`."""
        more = {name: self.value(item) for name, item in wildcards.items()}
        return Job(self.plan, config or self.config, {**self.wildcards, **more})


def once_per_run(function: Callable[[Job], T]) -> Callable[[Job], T]:
    """For what is slow to find, and the same for all jobs."""

    @wraps(function)
    def remembered(job: Job) -> T:
        if function not in job.plan.memory:
            job.plan.memory[function] = function(job.plan.root)
        return job.plan.memory[function]

    return remembered


class Plan:
    """The steps that have been asked for so far, and all that they need."""

    def __init__(self, rules: dict[str, Rule], sources: Sources) -> None:
        self.rules, self.sources = rules, sources
        self.root = Job(self, sources.config)
        self.steps: dict[str, Step] = {}
        self.wanted: set[str] = set()
        self.memory: dict[Any, Any] = {}

    def want(self, rule: str) -> list[Step]:
        """The step of a rule, or the steps that a target stands for."""
        self.wanted.add(rule)
        return flatten(self.step(rule, self.root))

    def step(self, name: str, job: Job) -> Any:
        rule = self.rules[name]
        if not rule.function:
            return [step for step in flatten(job.value(list(rule.edges))) if step is not ABSENT]
        asked: tuple[Any, ...] = (name,)  # a result has fixed names, so a run makes it once
        if not rule.is_result:
            job = replace(job, wildcards={one: job.wildcards[one] for one in rule.wildcards})
            asked += (id(job.config), *job.wildcards.values())
        if asked not in self.memory:
            step = self._make(rule, job)
            self.memory[asked] = self.steps.setdefault(step.key, step), job  # keeps the id taken
        return self.memory[asked][0]

    def _make(self, rule: Rule, job: Job) -> Step:
        params = {name: x for part in rule.sections for name, x in job.value(part).items()}
        params |= _present(job, rule.params)
        inputs = _present(job, rule.inputs)
        asides = {n: inputs.pop(n).value.outputs[0] for n in [*inputs] if type(inputs[n]) is Aside}
        paths = {name: deep_map(lambda step: step.outputs[0], x) for name, x in inputs.items()}
        labels = {name: _label(job.wildcards[name]) for name in rule.wildcards}
        counted = {name: x.identity if isinstance(x, Aside) else x for name, x in params.items()}
        code = code_digest(rule.function.rpartition(".")[0])
        key = digest([rule.function, code, rule.outputs, labels, paths, counted])
        shard = job.wildcards.get("shard")
        is_audio = bool(shard) or any(step.is_audio for step in flatten(list(inputs.values())))
        return Step(
            rule=rule.name,
            key=key,
            function=rule.function,
            inputs=paths | asides,
            arguments={name: x.value if isinstance(x, Aside) else x for name, x in params.items()},
            outputs=[pattern.format(key=key, **labels) for pattern in rule.outputs],
            is_result=rule.is_result,
            is_audio=is_audio,
            asides=list(asides.values()),
            threads=rule.threads,
            megabytes=shard.megabytes if shard else self.sources.megabytes(is_audio),
        )


def _present(job: Job, items: Mapping[str, Any]) -> dict[str, Any]:
    return {name: x for name, item in items.items() if (x := job.value(item)) is not ABSENT}


def _label(value: Any) -> str:
    """A wildcard's value as part of a file name. It may be a user's name for a feature."""
    text = "+".join(value) if isinstance(value, tuple) else str(value)
    return re.sub(r"[^\w+-]", "_", text, flags=re.ASCII)[:LONGEST_LABEL] or "_"
