"""One run, whoever executes its steps: what happens before the first and after the last."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from earmark.config.model import Config
from earmark.errors import EarmarkError
from earmark.files import folder, receipts
from earmark.files.atomic import write_text
from earmark.files.labels import FOLDERS
from earmark.files.receipts import Receipt
from earmark.progress import Progress
from earmark.workflow.job import FAILURE, read_failure
from earmark.workflow.plan import Plan
from earmark.workflow.rules import Rule, read_rules
from earmark.workflow.sources import Sources
from earmark.workflow.step import Step, execute
from earmark.workflow.worker import Worker

PLAN = "work/plan.json"
LISTING = "list_recordings"
NUMBERED = (
    "report_devices",
    "report_case",
)  # results that share their clusters' numbers


class Run(ExitStack):
    """Holds the output folder from `claim` until it is closed. A dry run holds nothing."""

    def __init__(
        self, config: Config, command: str, dry: bool = False, rules: dict[str, Rule] | None = None
    ) -> None:
        super().__init__()
        self.config, self.dry = config, dry
        self.out = Path(config.out).expanduser().absolute()
        self.sources = Sources(config, self.out, command)
        self.plan = Plan(read_rules(config) if rules is None else rules, self.sources)
        self.results: dict[str, Step] = {}  # that are asked for, by rule
        self.asked: dict[str, list[str]] = {}  # the intermediate files that users' rules read
        self.progress: dict[str, Progress] = {}
        self._terminal = sys.stderr  # before the command takes Snakemake's output
        self._due: dict[str, Step] = {}
        self._workers: dict[str, Worker] = {}
        self._aside: list[Receipt] = []
        self._is_claimed = self.has_started = False

    def claim(self, is_shared: bool = False) -> None:
        """`is_shared` lets another workflow's files lie in the folder too."""
        if self._is_claimed:
            return
        given = (*self.config.audio_paths, *self.config.series, self.config.references)
        inputs = [Path(path) for path in given if path]
        outputs = [name for rule in self.plan.rules.values() for name in rule.outputs]
        needed = {name.partition("/")[0] for name in outputs if is_shared}
        if self.dry and not self.sources.is_demo:
            folder.check_usable(self.out, inputs, needed)
        else:
            self.enter_context(folder.claimed(self.out, inputs, needed))
        self._is_claimed = True

    def want(self, rule: str) -> list[Step]:
        """Plan a rule or a target. It changes no result."""
        self.claim()
        steps = self.plan.want(rule)
        for step in steps:
            if step.is_result and step.rule not in self.results:
                step.receipt.update(vars(self._receipt(step)))
                self.results[step.rule] = step
        return steps

    def _receipt(self, step: Step) -> Receipt:
        facts = {"recordings": self.sources.fingerprint} if step.is_audio else {}
        if step.rule in NUMBERED:
            facts["clusters"] = step.inputs.get("paper", step.inputs["channel"])
        given = (*self.config.audio_paths, *self.config.series, self.config.labels)
        given += (self.config.references,) * ("references" in step.arguments)
        places = [Path(name).expanduser() for name in given if name and name != FOLDERS]
        recorded = [str(path.absolute()) for path in places if "provenance" in step.arguments]
        return Receipt(step.rule, step.outputs, facts | {step.rule: step.key}, recorded)

    def is_done(self, step: Step) -> bool:
        if step.is_result:
            return receipts.is_current(self.out, Receipt(**step.receipt))
        return (self.out / step.outputs[0]).exists()

    def warm_up(self) -> None:
        """Have the libraries of the steps that are still to do imported, while this goes on."""
        for step in self.missing(self.results.values()):
            self.worker(step.rule)

    def worker(self, rule: str) -> Worker:
        """One for each of the rules' environments, so that no job waits for another's libraries."""
        rules = self.plan.rules
        if (name := rules[rule].environment) not in self._workers:
            waiting = self.missing(self.results.values())
            own = (step.module for step in waiting if rules[step.rule].environment == name)
            self._workers[name] = Worker(dict.fromkeys(own))
            self.callback(self._workers[name].close)
        return self._workers[name]

    def missing(self, wanted: Iterable[Step]) -> list[Step]:
        """The steps that must run for the `wanted` to be done, each after those that it needs."""
        maker, found = {step.outputs[0]: step for step in self.plan.steps.values()}, set()
        waiting = [step.outputs[0] for step in wanted]
        while waiting:
            if (name := waiting.pop()) not in found and not self.is_done(maker[name]):
                found.add(name)
                waiting += maker[name].needs
        return [step for name, step in maker.items() if name in found]

    def expect(self, rules: Iterable[str]) -> None:
        """Follow the `progress` of each rule, where `rules` has that of each job that is to run."""
        jobs = Counter(rules).items()
        self.progress = {x: Progress(x.replace("_", " "), n, self._terminal) for x, n in jobs}

    def start(self, due: Iterable[Step]) -> None:
        """Make way for the `due` results, and leave the plan for cluster jobs."""
        for step in due:
            if step.is_result and step.rule not in self._due:
                self._due[step.rule] = step
                self._aside += receipts.make_way(self.out, Receipt(**step.receipt))
        if not self.has_started:
            (self.out / FAILURE).unlink(missing_ok=True)
        self.has_started = True
        steps = {s.rule if s.is_result else s.key: vars(s) for s in self.plan.steps.values()}
        write_text(self.out, PLAN, json.dumps({"steps": steps, "asked": self.asked}))

    def succeed(self) -> str:
        """After the last job: make sure that the inputs are what they were; give the summary."""
        try:
            self.sources.check_unchanged()
        except EarmarkError:
            for rule in self._due:
                receipts.withdraw(self.out, rule)
            raise
        receipts.drop_replaced(self.out)
        if unmade := [rule for rule, step in self.results.items() if not self.is_done(step)]:
            return f"The results in {self.out} are not up to date: {', '.join(unmade)} did not run."
        names = [name for step in self.results.values() for name in step.outputs]
        texts = [(self.out / n).read_text("utf-8") for n in names if n.endswith("summary.txt")]
        return "".join(texts) + f"Results are in {self.out}"

    def fail(self, is_bad_input: bool) -> None:
        """After a failed job: still account for the files. Bad input leaves earlier results in
        place, unless they are about other recordings."""
        from earmark.steps.inventory import check_usable

        listing = self.results.get(LISTING)
        try:
            if listing and all((self.out / name).exists() for name in listing.needs):
                if is_bad_input and not self.is_done(listing):
                    execute(listing, self.out, 1)
                check_usable([self.out / name for name in listing.needs], **listing.arguments)
        finally:
            if is_bad_input:
                receipts.put_back(self.out, self._aside)

    def failure(self) -> tuple[int, str] | None:
        """Wind up after a job of another process failed; give the status and message it left."""
        failure = read_failure(self.out)
        self.fail(is_bad_input=failure is not None and failure[0] == 2)
        return failure
