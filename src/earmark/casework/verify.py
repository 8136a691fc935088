"""Check exhibits against a case, or a set of voiceprints against a saved grouping."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.casework import custody, store
from earmark.casework.integrity import COLUMNS, differences
from earmark.casework.results import results
from earmark.casework.voice_model import VoiceModel
from earmark.casework.voiceprints import read_voiceprints
from earmark.config.model import Config
from earmark.errors import some
from earmark.files.given import existing
from earmark.files.listing import folder_of
from earmark.files.tables import write_table
from earmark.report.verify import write_report

UNUSABLE = "unusable"
Rows = list[dict[str, Any]]


def _unusable(files: Rows, reading: dict[str, Any]) -> Rows:
    """Files that give no voiceprint, but for those that the model knows from its own input."""
    known = reading.get("skipped", {})
    return [
        {"id": row["path"], "finding": UNUSABLE, "was": "", "now": "", "detail": row["reason"]}
        for row in files
        if row["status"] == "skipped" and known.get(row["path"]) != row["sha256"]
    ]


def _verdict(rows: Rows, count: int, reading: dict[str, Any]) -> str:
    if not rows:
        return f"All {count} voiceprints are as they were saved."
    if "skipped" not in reading and all(row["finding"] == UNUSABLE for row in rows):
        return "Some files cannot be checked: this model does not list the files that it skipped."
    return "The input differs from the saved set."


def _voices(
    model: Path, inputs: Sequence[str], config: Config, cores: int
) -> tuple[Rows, Rows, str]:
    saved = VoiceModel.restored(store.read_model(model, store.VOICES)[1])
    new, files = read_voiceprints(saved, inputs, config, cores)
    rows = [*differences(saved, new, cores), *_unusable(files, saved.reading)]
    return rows, files, _verdict(rows, len(new.ids), saved.reading)


def verify(
    model: Path, inputs: Sequence[str | Path], config: Config, cores: int, command: str = ""
) -> str:
    """`model` is a case's output folder, or a voices model."""
    out, case, names = Path(config.out), custody.find_case(model), list(map(str, inputs))
    file = case / custody.FILES if case else store.find_model(model, store.VOICES)
    with results("verify", "verify.csv", map(Path, inputs), file, config, command) as made:
        if case:
            rows, files, verdict = custody.recheck(case, existing(inputs), out)
        else:
            rows, files, verdict = _voices(model, names, config, cores)
        write_table(made.stage / "verify.csv", COLUMNS, rows)
        root = folder_of(existing(inputs))
        write_report(*made.account_for(files, cores), root, rows, files, verdict)
    kinds = dict.fromkeys(row["finding"] for row in rows)
    lines = [
        f"{kind}: {some([row['id'] for row in rows if row['finding'] == kind], 10)}"
        for kind in kinds
    ]
    return "\n".join([verdict, *lines, f"Results are in {out / 'verify.csv'}"])
