"""Check a set of voiceprints against a saved grouping."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.casework import store
from earmark.casework.voiceprints import read_voiceprints
from earmark.config.model import Config
from earmark.errors import some
from earmark.files.folder import replacing
from earmark.files.inventory import write_inventory
from earmark.files.tables import write_table
from earmark.methods.voices.integrity import COLUMNS, differences
from earmark.methods.voices.model import VoiceModel

UNUSABLE = "unusable"


def _unusable(files: list[dict[str, Any]], reading: dict[str, Any]) -> list[dict[str, Any]]:
    """Files that give no voiceprint, but for those that the model knows from its own input."""
    known = reading.get("skipped", {})
    return [
        {"id": row["path"], "finding": UNUSABLE, "was": "", "now": "", "detail": row["reason"]}
        for row in files
        if row["status"] == "skipped" and known.get(row["path"]) != row["sha256"]
    ]


def verify(model: Path, inputs: Sequence[str], config: Config, cores: int) -> str:
    out, file = Path(config.out), store.find_model(model, store.VOICES)
    paths = map(Path, inputs)
    with replacing(out, "verify", paths, "verify.csv", model=file) as (stage, inventory):
        saved = VoiceModel.restored(store.read_model(model, store.VOICES)[1])
        new, files = read_voiceprints(saved, inputs, config, cores)
        rows = [*differences(saved, new, cores), *_unusable(files, saved.reading)]
        write_table(stage / "verify.csv", COLUMNS, rows)
        write_inventory(stage / inventory, files)
    kinds = dict.fromkeys(row["finding"] for row in rows)
    lines = [
        f"{kind}: {some([row['id'] for row in rows if row['finding'] == kind], 10)}"
        for kind in kinds
    ]
    if not rows:
        verdict = f"All {len(new.ids)} voiceprints are as they were saved."
    elif "skipped" not in saved.reading and list(kinds) == [UNUSABLE]:
        verdict = (
            "Some files cannot be checked: this model does not list the files that it skipped."
        )
    else:
        verdict = "The input differs from the saved set."
    return "\n".join([verdict, *lines, f"Results are in {out / 'verify.csv'}"])
