"""What every command without a workflow leaves beside its table: the list of files, run.json and
a report."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.casework.store import stated_hash
from earmark.config.model import Config
from earmark.files.folder import INVENTORY, RECORD, REPORT, replacing
from earmark.files.inventory import COLUMNS
from earmark.files.listing import list_files
from earmark.files.tables import write_table
from earmark.report.player import Player
from earmark.report.record import Files, write_record


def _hash_of(model: Path) -> dict[str, str]:
    is_case = model.suffix == ".csv"
    return {"case_sha256": list_files(model)[0].sha256} if is_case else stated_hash(model)


@dataclass(frozen=True)
class Results:
    stage: Path
    prefix: str
    config: Config
    command: str
    model: Path | None

    def account_for(
        self, files: Files, cores: int, columns: Sequence[str] = ()
    ) -> tuple[Path, dict[str, Any], Player]:
        """Write the list of files, with any `columns` more, and run.json. Return what a report
        starts from: its path, the record and its player."""
        write_table(self.stage / f"{self.prefix}{INVENTORY}", [*COLUMNS, *columns], files)
        labels = Path(self.config.labels or "")
        provenance = {
            "command": self.command,
            "config": self.config.model_dump(),
            "labels_sha256": list_files(labels)[0].sha256 if labels.is_file() else None,
            "out": Path(self.config.out).absolute(),
        }
        model = _hash_of(self.model) if self.model else {}
        record = write_record(self.stage / f"{self.prefix}{RECORD}", provenance, files, {}, **model)
        return self.stage / f"{self.prefix}{REPORT}", record, Player(provenance, REPORT, cores)


@contextmanager
def results(
    name: str, table: str, inputs: Iterable[Path], model: Path | None, config: Config, command: str
) -> Iterator[Results]:
    """`command` is the line that was typed, if any. `model` is a model.json or a files.csv."""
    with replacing(Path(config.out), name, inputs, table, model=model) as (stage, prefix):
        yield Results(stage, prefix, config, command or f"earmark.{name}", model)
