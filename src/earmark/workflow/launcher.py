"""Hand a planned run to Snakemake, and show its progress."""

from __future__ import annotations

import io
import os
import re
import sys
import tempfile
from contextlib import chdir, nullcontext, redirect_stderr
from pathlib import Path

from earmark.config.model import Config
from earmark.errors import EarmarkError, Failed
from earmark.files.folder import is_ours
from earmark.home import workflow_home
from earmark.workflow.job import without_a_cause
from earmark.workflow.run import Run

TAKES_A_PATH = {"--report", "--conda-prefix", "--workflow-profile", "--profile"}
CACHE = "work/cache"


class _Progress(io.StringIO):
    """Takes Snakemake's output, which its own log file keeps too, and prints a line per job."""

    def __init__(self) -> None:
        super().__init__()
        self._terminal, self._rule = sys.stderr, ""

    def write(self, text: str) -> int:
        if finished := re.search(r"Finished jobid: \d+ \(Rule: (\w+)\)", text):
            self._rule = finished[1]
        done = re.search(r"(\d+) of (\d+) steps \((.+?)\) done", text)
        if done and "_" in self._rule:
            print(f"[{done[1]}/{done[2]}] {self._rule.replace('_', ' ')}", file=self._terminal)
        return super().write(text)


def _profile(name: str) -> str:
    shipped = workflow_home() / "profiles" / name.removeprefix("profiles/")
    path = Path(name) if Path(name).exists() else shipped
    return str(path.absolute()) if path.exists() else name


def _arguments(task: str, cores: int | None, profile: str | None, extra: list[str]) -> list[str]:
    """Snakemake's, for a run in the output folder."""
    previous = ["", *extra]
    arguments = [
        str(Path(a).absolute()) if previous[i] in TAKES_A_PATH else a for i, a in enumerate(extra)
    ]
    own = ["--snakefile", str(workflow_home() / "Snakefile")]
    own += ["--profile", _profile(profile)] if profile else []
    own += ["--cores", str(cores)] if cores else []
    return [task, *own, *arguments]


def _snakemake(run: Run, arguments: list[str]) -> bool:
    from snakemake.cli import main

    from earmark.workflow.bridge import Bridge
    from earmark.workflow.handlers import stop_waiting

    Bridge.launched = run
    try:
        with tempfile.TemporaryDirectory() as blank, chdir(run.out if is_ours(run.out) else blank):
            main([*arguments, "--config", "out=."])
    except SystemExit as stop:
        return not stop.code
    finally:
        Bridge.launched = None
        stop_waiting()
    return True


def _find_a_cache(run: Run) -> None:
    """Snakemake and numba keep caches in the home folder, which a cluster may mount read-only."""
    try:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "snakemake")
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except (OSError, RuntimeError):
        spare = run.enter_context(tempfile.TemporaryDirectory()) if run.dry else run.out / CACHE
        os.environ["XDG_CACHE_HOME"] = str(spare)


def _is_dry(arguments: list[str]) -> bool:
    """As Snakemake itself understands them."""
    from snakemake.cli import parse_args

    with redirect_stderr(io.StringIO()) as said:
        try:
            _, options = parse_args(arguments)
        except SystemExit as stop:
            if not stop.code:
                raise
            problem = said.getvalue().rpartition("error: ")[2].strip()
            raise EarmarkError(f"Snakemake does not take what follows `--`: {problem}") from None
    if options.config or options.configfile or options.directory:
        raise EarmarkError("Give settings before `--`, with --config FILE, --set and -o.")
    return options.dryrun


def launch(
    config: Config,
    command: str,
    task: str,
    cores: int | None,
    profile: str | None,
    extra: list[str],
) -> str:
    """Run `task` under Snakemake, with its `extra` arguments. Returns the summary."""
    arguments = _arguments(task, cores, profile, extra)
    with Run(config, command, dry=bool(extra) and _is_dry(arguments)) as run:
        if all(map(run.is_done, run.want(task))) and not extra:
            return f"Nothing to be done.\n{run.succeed()}"
        _find_a_cache(run)
        if not profile and not extra:
            run.warm_up()
        progress = _Progress()
        with nullcontext() if extra else redirect_stderr(progress):
            succeeded = _snakemake(run, arguments)
        if succeeded:
            return run.succeed() if run.has_started else ""
        if extra and not run.has_started:
            raise Failed(1, "Snakemake stopped; its message is above.")
        raise Failed(*(run.failure() or (1, without_a_cause(run.out, progress.getvalue()))))
