"""Execute a run's steps in this process, for the Python API."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from graphlib import TopologicalSorter

from threadpoolctl import threadpool_limits

from earmark.errors import EarmarkError
from earmark.workflow.run import Run
from earmark.workflow.step import Step, execute


def execute_here(run: Run, rule: str, cores: int) -> list[Step]:
    """Do what is missing of a rule or a target, and return its steps."""
    wanted = run.want(rule)
    maker = {step.outputs[0]: step for step in run.plan.steps.values()}
    missing: dict[str, list[str]] = {}
    waiting = [step for step in wanted if not run.is_done(step)]
    run.start(waiting)
    while waiting:
        step = waiting.pop()
        if step.outputs[0] not in missing:
            missing[step.outputs[0]] = [name for name in step.needs if not run.is_done(maker[name])]
            waiting += [maker[name] for name in missing[step.outputs[0]]]
    order = TopologicalSorter(missing)
    order.prepare()
    try:
        while ready := order.get_ready():
            _execute_all(run, [maker[name] for name in ready], cores)
            order.done(*ready)
    except Exception as error:
        run.fail(is_bad_input=isinstance(error, EarmarkError))
        raise
    run.succeed()
    return wanted


def _execute_all(run: Run, steps: list[Step], cores: int) -> None:
    """Single-threaded steps side by side, then the others one by one."""
    with threadpool_limits(1), ThreadPoolExecutor(cores) as pool:
        list(pool.map(lambda s: execute(s, run.out, 1), [s for s in steps if s.threads == 1]))
    for step in steps:
        if step.threads > 1:
            with threadpool_limits(min(step.threads, cores)):
                execute(step, run.out, min(step.threads, cores))
