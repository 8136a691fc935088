"""Execute a run's steps in this process, for the Python API."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from threadpoolctl import threadpool_limits

from earmark.workflow.run import Run, marker
from earmark.workflow.step import Step, execute


def _missing(run: Run, targets: list[Step]) -> list[Step]:
    """The steps whose outputs are needed and absent."""
    maker = {step.outputs[0]: step for step in run.plan.steps.values()}
    missing: dict[str, Step] = {}
    waiting = list(targets)
    while waiting:
        step = waiting.pop()
        if step.key not in missing and not all((run.out / name).exists() for name in step.outputs):
            missing[step.key] = step
            waiting += [maker[name] for name in step.needs]
    return list(missing.values())


def _execute_all(steps: list[Step], out: Path, cores: int) -> None:
    """Single-threaded steps side by side, then the others one by one."""
    with threadpool_limits(1), ThreadPoolExecutor(cores) as pool:
        list(pool.map(lambda step: execute(step, out, 1), [s for s in steps if s.threads == 1]))
    for step in steps:
        if step.threads > 1:
            with threadpool_limits(min(step.threads, cores)):
                execute(step, out, min(step.threads, cores))


def execute_here(run: Run, cores: int, only: list[Step] | None = None) -> None:
    """Do what is missing of the run's results, or `only` of some steps."""
    run.start()
    for path in (run.out / marker(step) for step in run.plan.results):
        path.parent.mkdir(exist_ok=True)
        if not path.exists():
            path.touch()
    waiting = _missing(run, only or run.plan.results)
    try:
        while waiting:
            ready = [s for s in waiting if all((run.out / name).exists() for name in s.needs)]
            _execute_all(ready, run.out, cores)
            waiting = [step for step in waiting if step not in ready]
    except Exception:
        run.fail()
        raise
    run.sources.check_unchanged() if only else run.succeed()
