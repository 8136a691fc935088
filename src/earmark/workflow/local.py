"""Execute a run's steps without Snakemake, for the Python API."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from contextvars import copy_context
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path

from threadpoolctl import threadpool_limits

from earmark.errors import EarmarkError, Failed
from earmark.progress import RELAY
from earmark.workflow.job import note_sudden_end, read_failure, without_a_cause
from earmark.workflow.run import Run
from earmark.workflow.step import Step, execute
from earmark.workflow.worker import Worker

WORTH_A_WORKER = 128  # MB of audio. Threads decode it at little more than one core's pace


def execute_here(run: Run, rule: str, cores: int) -> list[Step]:
    """Do what is missing of a rule or a target, and return its steps."""
    wanted = run.want(rule)
    run.start(step for step in wanted if not run.is_done(step))
    maker = {step.outputs[0]: step for step in run.missing(wanted)}
    needs = {name: [x for x in step.needs if x in maker] for name, step in maker.items()}
    (order := TopologicalSorter(needs)).prepare()
    run.expect(step.rule for step in maker.values())
    forked = _worth_forking(list(maker.values())) if cores > 1 else {}
    if forked:
        worker = run.enter_context(closing(Worker(dict.fromkeys(forked.values()))))

    def do(step: Step, threads: int) -> None:
        (progress := run.progress[step.rule]).begin(step.key)
        relay = partial(progress.advance, step.key)
        if step.key in forked:
            _fork(worker, step, run.out, relay)
        else:
            (context := copy_context()).run(RELAY.set, relay)
            context.run(execute, step, run.out, threads)
        progress.end(step.key)

    try:
        while ready := order.get_ready():
            _execute_all(do, [maker[name] for name in ready], cores)
            order.done(*ready)
    except Exception as error:
        run.fail(is_bad_input=isinstance(error, EarmarkError))
        raise
    run.succeed()
    return wanted


def _worth_forking(steps: list[Step]) -> dict[str, str]:
    """The modules of the steps that decode, by key, if there is much audio. A user's own function
    stays in the user's process."""
    decoding = [x for x in steps if "source" in x.arguments and x.rule != "apply_own_feature"]
    is_much = sum(step.megabytes for step in decoding) > WORTH_A_WORKER
    return {step.key: step.module for step in decoding if is_much}


def _fork(worker: Worker, step: Step, out: Path, relay: Callable[[float], None]) -> None:
    log = out / f"work/logs/{step.rule}.{Path(step.outputs[0]).stem}.log"
    log.parent.mkdir(exist_ok=True)
    job = {"step": vars(step), "out": str(out), "log": str(log), "threads": 1}
    if status := worker.run(nullcontext, relay, tempfile.gettempdir(), **job):
        note_sudden_end(str(out), str(log), status)
        status, message = read_failure(out) or (1, without_a_cause(out, ""))
        raise EarmarkError(message) if status == 2 else Failed(status, message)


def _execute_all(do: Callable[[Step, int], None], steps: list[Step], cores: int) -> None:
    """Single-threaded steps side by side, then the others one by one."""
    with threadpool_limits(1), ThreadPoolExecutor(cores) as pool:
        list(pool.map(lambda s: do(s, 1), [s for s in steps if s.threads == 1]))
    for step in steps:
        if step.threads > 1:
            with threadpool_limits(min(step.threads, cores)):
                do(step, min(step.threads, cores))
