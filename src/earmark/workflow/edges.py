"""The words in which a rule names its inputs and params.

Each gives a function of a `Job`, as Snakemake's input functions are of wildcards. Wherever one
takes a value, it also takes such a function.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from earmark.workflow.plan import ABSENT, Aside, Job

Lazy = Callable[[Job], Any]


def output_of(rule: str, **wildcards: Any) -> Lazy:
    """The output of `rule`, for this job's wildcards and for those given."""
    return lambda job: job.plan.step(rule, job.vary(**wildcards))


def every_shard(edge: str | Lazy, **wildcards: Any) -> Lazy:
    """A list with a rule's output, or the value of `edge`, for each shard of the audio."""
    return for_each(
        lambda job: [{"shard": shard, **wildcards} for shard in job.sources.shards],
        output_of(edge) if isinstance(edge, str) else edge,
    )


def for_each(variants: Lazy, edge: Lazy) -> Lazy:
    """A list with the value of `edge` for each of the `variants`, which are dicts of wildcards."""
    return lambda job: [edge(job.vary(**variant)) for variant in variants(job)]


def when(condition: Lazy, then: Any, otherwise: Any = ABSENT) -> Lazy:
    """Without `otherwise`, a false condition leaves the argument out."""
    return lambda job: job.value(then if condition(job) else otherwise)


def aside(edge: Lazy) -> Lazy:
    """An input that saves the step some work, and changes neither its result nor its key."""
    return lambda job: Aside(edge(job))


def cases(by: str | Lazy, **choices: Any) -> Lazy:
    """The choice that is named by a wildcard, or by a function of the job."""
    return lambda job: job.value(choices[job.wildcards[by] if isinstance(by, str) else by(job)])


def setting(key: str) -> Lazy:
    """One value of the config, such as `voices.cepstra`."""
    return lambda job: attrgetter(key)(job.config)


def section(name: str, *keys: str) -> Lazy:
    """A section of the config, or some `keys` of it. Unnamed in `params`, each is an argument."""
    return lambda job: getattr(job.config, name).model_dump(include=set(keys) or None)


def given(edge: Lazy, **wildcards: Any) -> Lazy:
    """The value of `edge`, for this job's wildcards and for those given."""
    return lambda job: edge(job.vary(**wildcards))
