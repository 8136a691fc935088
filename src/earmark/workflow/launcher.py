"""Hand a planned run to Snakemake, and show its progress."""

from __future__ import annotations

import io
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import chdir, nullcontext, redirect_stderr
from pathlib import Path

from earmark.errors import EarmarkError, Failed
from earmark.workflow.bridge import Bridge
from earmark.workflow.folder import is_ours
from earmark.workflow.home import workflow_home
from earmark.workflow.run import Run

DRY = {"-n", "--dry-run", "--dryrun"}
ONLY_LOOKS = DRY | {"--report", "--dag", "--rulegraph", "--filegraph", "--summary", "--lint"}
ONLY_LOOKS |= {"--list-rules", "--unlock", "--conda-create-envs-only", "--help", "--version"}
TAKES_A_PATH = {"--report", "--conda-prefix", "--workflow-profile", "--profile"}
NEARLY_FULL = 2**20


class _Progress(io.StringIO):
    """Takes Snakemake's output, which its own log file keeps too, and prints a line per job."""

    def __init__(self) -> None:
        super().__init__()
        self._terminal, self._rule = sys.stderr, ""

    def write(self, text: str) -> int:
        if finished := re.search(r"Finished jobid: \d+ \(Rule: (\w+)\)", text):
            self._rule = finished[1]
        done = re.search(r"(\d+) of (\d+) steps \((.+?)\) done", text)
        if done and "_" in self._rule and self._rule != "mark_current":
            print(f"[{done[1]}/{done[2]}] {self._rule.replace('_', ' ')}", file=self._terminal)
        return super().write(text)


def _profile(name: str) -> str:
    shipped = workflow_home() / "profiles" / name.removeprefix("profiles/")
    path = Path(name) if Path(name).exists() else shipped
    return str(path.absolute()) if path.exists() else name


def _snakemake(run: Run, task: str, directory: Path, arguments: Sequence[str]) -> bool:
    from snakemake.cli import main

    Bridge.launched = run
    fixed = [task, "--snakefile", str(workflow_home() / "Snakefile"), "--config", "out=."]
    try:
        with chdir(directory):
            main([*fixed, *arguments])
    except SystemExit as stop:
        return not stop.code
    finally:
        Bridge.launched = None
    return True


def launch(
    run: Run, task: str, cores: int | None, profile: str | None, extra: Sequence[str]
) -> str:
    """Run `task` under Snakemake, with its `extra` arguments. Returns the summary."""
    if {"--config", "--configfile", "--configfiles", "-C", "--directory", "-d"} & set(extra):
        raise EarmarkError("Give settings before `--`, with --config FILE, --set and -o.")
    run.want(task)
    if run.is_done() and not extra:
        return f"Nothing to be done.\n{run.succeed()}"

    previous = ["", *extra]
    arguments = [
        str(Path(a).absolute()) if previous[i] in TAKES_A_PATH else a for i, a in enumerate(extra)
    ]
    arguments += ["--profile", _profile(profile)] if profile else []
    if cores and not {"--cores", "-c"} & set(extra):
        arguments += ["--cores", str(cores)]
    if ONLY_LOOKS & {argument.partition("=")[0] for argument in extra}:
        with tempfile.TemporaryDirectory() as blank:
            if not _snakemake(run, task, run.out if is_ours(run.out) else Path(blank), arguments):
                raise Failed(1, "Snakemake stopped; its message is above.")
        return ""

    progress = _Progress()
    with nullcontext() if extra else redirect_stderr(progress):
        succeeded = _snakemake(run, task, run.out, arguments)
    if succeeded:
        return run.succeed()
    raise Failed(*(run.fail() or (1, _without_a_cause(run.out, progress.getvalue()))))


def _without_a_cause(out: Path, output: str) -> str:
    """When no job left a message: it could not write one, was killed, or never started."""
    if shutil.disk_usage(out).free < NEARLY_FULL or "No space left" in output:
        return "The disk is full. Finished steps are kept: free some space, then run again."
    lines = [line for line in output.splitlines() if line.strip()]
    return "\n".join(["The workflow stopped. Run the same command to go on.", *lines[-20:]])
