"""What Earmark does inside Snakemake's process: at its start, for each local job, at its end."""

from __future__ import annotations

import inspect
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

from earmark.errors import EarmarkError, explain
from earmark.files.text import printable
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
        jobs = [] if workflow.touch else workflow.dag.needrun_jobs()
        due = {names.get(job.rule.name) for job in jobs}
        run.start(step for rule, step in run.results.items() if rule in due)

    @plain_errors()
    def on_success(log: Any) -> None:
        print(f"\n{printable(run.succeed())}\n", file=sys.stderr)
        succeeded(log)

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
    with _ONE_WORKER:
        worker = run.worker
    job, log = given.params.job, given.log[0]
    watch = partial(benchmarked, benchmark_record=given.bench_record)
    call = {"step": job.step, "out": job.out, "log": log, "threads": given.threads}
    if status := worker.run(watch, given.resources.tmpdir, **call):
        note_sudden_end(job.out, log, status)
        raise WorkflowError(f"The job ended with status {status}. See {log}.")
