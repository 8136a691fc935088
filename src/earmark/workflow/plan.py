"""The steps of a run, each named by a digest of everything that its result depends on.

A changed setting, input or module gives a step, and all steps after it, a new file name. So a
stale file can never be taken for a current one, and an unaffected one is always found again.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from earmark.workflow.digest import code_digest, digest
from earmark.workflow.step import Step, deep_map, flatten


class Plan:
    def __init__(self, steps: Sequence[Step] = ()) -> None:
        self.steps = {step.key: step for step in steps}

    def add(
        self,
        function: str,
        inputs: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
        *,
        aside: Mapping[str, Any] | None = None,
        identity: Any = None,
        results: Sequence[str] = (),
        threads: int = 1,
        megabytes: float | None = None,
    ) -> Step:
        """Add `module:function` of `earmark.steps`; the rule has the function's name.

        The function is called with `inputs` (steps, as their files), `settings` and `aside`.
        What is `aside`, such as where the audio lies, cannot change the result; what must also
        count, such as the audio's hashes, goes in `identity`.
        """
        module, _, rule = f"earmark.steps.{function}".partition(":")
        inputs, settings = inputs or {}, settings or {}
        paths = {
            name: deep_map(lambda step: step.outputs[0], steps) for name, steps in inputs.items()
        }
        if megabytes is None:
            megabytes = max((_total(steps) for steps in inputs.values()), default=0)
        key = digest([function, code_digest(module), paths, settings, identity])
        arguments = {**settings, **(aside or {})}
        step = Step(
            rule, key, f"{module}:{rule}", paths, arguments, list(results), threads, megabytes
        )
        return self.steps.setdefault(key, step)

    def result(self, rule: str) -> Step | None:
        """The step of a rule that writes files for the user."""
        return next((step for step in self.steps.values() if step.rule == rule), None)

    @property
    def results(self) -> list[Step]:
        return [step for step in self.steps.values() if step.results]


def _total(steps: Any) -> float:
    """Shards of one rule add up; other inputs describe the same audio over again."""
    found = flatten(steps)
    shards = [step.megabytes for step in found if step.rule == found[0].rule]
    return sum(shards)
