"""One run, whoever executes its steps: what happens before the first and after the last."""

from __future__ import annotations

import json
import shutil
from contextlib import ExitStack
from pathlib import Path

from earmark.config.model import Config
from earmark.errors import EarmarkError
from earmark.files.atomic import write_text
from earmark.workflow import folder
from earmark.workflow.job import FAILURE
from earmark.workflow.plan import Plan
from earmark.workflow.planning import results
from earmark.workflow.planning.sources import Sources
from earmark.workflow.planning.tasks import TASKS, default_tasks
from earmark.workflow.step import Step, execute

PLAN = "work/plan.json"


class Run(ExitStack):
    """Holds the output folder from the first `want` until it is closed."""

    def __init__(self, config: Config, command: str, dry: bool = False) -> None:
        super().__init__()
        self.config, self.dry = config, dry
        self.out = Path(config.out).expanduser().absolute()
        self.plan = Plan()
        self.sources = Sources(config, self.out, self.plan, command)
        self.tasks: list[str] = []

    def want(self, task: str = "all") -> None:
        """Add a task's steps to the plan."""
        tasks = default_tasks(self.config) if task == "all" else [task]
        for name in (name for name in tasks if name not in self.tasks):
            if not self.tasks:
                self._take_folder()
            self.tasks.append(name)
            try:
                TASKS[name](self.sources)
            except EarmarkError:
                self._retire(results.OF_TASK[name])
                raise

    def _take_folder(self) -> None:
        inputs = [Path(path) for path in (self.config.audio, *self.config.series) if path]
        if self.dry and not self.sources.is_demo:
            folder.check_usable(self.out, inputs)
        else:
            self.enter_context(folder.claimed(self.out, inputs))

    def _retire(self, names: list[str]) -> None:
        if not self.dry:
            folder.retire(self.out, names)

    def _is_current(self, step: Step) -> bool:
        return all((self.out / name).exists() for name in [marker(step), *step.results])

    def is_done(self) -> bool:
        return all(map(self._is_current, self.plan.results))

    def retire_outdated(self) -> None:
        for step in self.plan.results:
            if not self._is_current(step):
                self._retire(step.results)

    def start(self) -> None:
        """Before the first job: set outdated results aside, and leave the plan for cluster jobs."""
        self.retire_outdated()
        for step in self.plan.results:
            for old in set((self.out / folder.CURRENT).glob(f"{step.rule}-*")) - {
                self.out / marker(step)
            }:
                old.unlink()
        (self.out / FAILURE).unlink(missing_ok=True)
        write_text(self.out, PLAN, json.dumps([vars(step) for step in self.plan.steps.values()]))

    def succeed(self) -> str:
        """After the last job: make sure that the inputs are what they were; give the summary."""
        names = [name for step in self.plan.results for name in step.results]
        try:
            self.sources.check_unchanged()
        except EarmarkError:
            self._retire(names)
            raise
        folder.drop_retired(self.out, names)
        texts = [
            (self.out / name).read_text("utf-8") for name in names if name.endswith("summary.txt")
        ]
        return "".join(texts) + f"Results are in {self.out}"

    def fail(self) -> tuple[int, str] | None:
        """After a failed job: still account for the files; give the job's status and message."""
        from earmark.steps.inventory import check_usable

        listing = self.plan.result("list_recordings")
        if listing and all((self.out / name).exists() for name in listing.needs):
            if not (self.out / listing.results[0]).exists() and shutil.disk_usage(self.out).free:
                execute(listing, self.out, 1)
            check_usable([self.out / name for name in listing.needs], listing.arguments["others"])
        if not (self.out / FAILURE).exists():
            return None
        status, _, message = (self.out / FAILURE).read_text("utf-8").partition("\n")
        return (int(status), message) if message else None


def marker(step: Step) -> str:
    """An empty file that says which key a result, whose name is fixed, was last asked for under."""
    return f"{folder.CURRENT}/{step.rule}-{step.key}"
