"""What Earmark does inside Snakemake's process: at its start, for each local job, at its end."""

from __future__ import annotations

import inspect
import logging
import shlex
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.logging import LogEvent, logger

from earmark.errors import EarmarkError, explain
from earmark.files.text import printable
from earmark.progress import Progress
from earmark.workflow.job import note_sudden_end
from earmark.workflow.run import Run

_ONE_WORKER = threading.Lock()


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with a message, where Snakemake would print a traceback."""
    try:
        yield
    except (EarmarkError, OSError) as error:
        status, message = explain(error)
        print(f"Error: {printable(message)}", file=sys.__stderr__)
        raise SystemExit(status) from None


def quote_python() -> None:
    """Snakemake puts this path into a cluster's commands as it is, so a space would split it."""
    if Path(sys.executable).exists():
        sys.executable = shlex.quote(sys.executable)


def stop_waiting() -> None:
    """Snakemake's scheduler leaves a timer behind, for which Python would wait a second at exit."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and "JobScheduler" in repr(thread.function):
            thread.cancel()


class _Follower(logging.Handler):
    """Follows each rule's progress in Snakemake's log, wherever its jobs run."""

    def __init__(self, progress: Mapping[str, Progress]) -> None:
        super().__init__()
        self._progress = progress
        self._running: dict[int, Progress] = {}

    def emit(self, record: Any) -> None:
        event = getattr(record, "event", None)
        if event == LogEvent.JOB_INFO and record.rule_name in self._progress:
            self._running[record.jobid] = self._progress[record.rule_name]
            self._running[record.jobid].begin(record.jobid)
        elif event == LogEvent.JOB_FINISHED and record.job_id in self._running:
            self._running.pop(record.job_id).end(record.job_id)


def join_handlers(workflow: Any, run: Run, names: Mapping[str, str], is_launched: bool) -> None:
    """Snakemake ignores a module's handlers, so add ours to the main Snakefile's once it is read.

    `names` are our rules' own, by Snakemake's. The `earmark` command winds a run up itself.
    """
    started, succeeded, failed = workflow._onstart, workflow._onsuccess, workflow._onerror

    @plain_errors()
    def on_start(log: Any) -> None:
        started(log)
        if not workflow.local_exec:
            quote_python()
        elif not workflow.deployment_settings.deployment_method:
            run.warm_up()
        jobs = [] if workflow.touch else workflow.dag.needrun_jobs()
        rules = [job.rule.name for job in jobs]
        if not workflow.output_settings.quiet:
            run.expect(rules)
            logger.addHandler(_Follower(run.progress))
        due = set(map(names.get, rules))
        run.start(step for rule, step in run.results.items() if rule in due)

    @plain_errors()
    def on_success(log: Any) -> None:
        print(f"\n{printable(run.succeed())}\n", file=sys.stderr)
        succeeded(log)
        stop_waiting()

    @plain_errors()
    def on_error(log: Any) -> None:
        failed(log)
        if failure := run.failure():
            status, message = failure
            print(f"\nError: {message}\n", file=sys.stderr)
            raise SystemExit(status)

    workflow._onstart = on_start
    if not is_launched:
        workflow._onsuccess, workflow._onerror = on_success, on_error


def fork_job(run: Run, script: Callable[..., None], *arguments: Any) -> None:
    """Do a rule's `script` from the warm worker, unless the job has an environment of its own."""
    from snakemake.benchmark import benchmarked

    given = SimpleNamespace(**inspect.signature(script).bind(*arguments).arguments)
    if given.conda_env or given.container_img or given.env_modules:
        return script(*arguments)
    job, log = given.params.job, given.log[0]
    with _ONE_WORKER:
        worker = run.worker(job.step["rule"])
    watch = partial(benchmarked, benchmark_record=given.bench_record)
    call = {"step": job.step, "out": job.out, "log": log, "threads": given.threads}

    def relay(share: float) -> None:
        if given.rule in run.progress:
            run.progress[given.rule].advance(given.jobid, share)

    if status := worker.run(watch, relay, given.resources.tmpdir, **call):
        note_sudden_end(job.out, log, status)
        raise WorkflowError(f"The job ended with status {status}. See {log}.")
