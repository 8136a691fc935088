"""Check a set of voiceprints against a saved grouping."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from earmark.casework import store
from earmark.casework.voiceprints import read_voiceprints
from earmark.config.model import Config
from earmark.errors import some
from earmark.files.folder import replacing
from earmark.files.inventory import write_inventory
from earmark.files.tables import write_table
from earmark.methods.voices.integrity import COLUMNS, differences
from earmark.methods.voices.model import VoiceModel


def verify(model: Path, inputs: Sequence[str], config: Config, cores: int) -> str:
    out, file = Path(config.out), store.find_model(model, store.VOICES)
    paths = map(Path, inputs)
    with replacing(out, "verify", paths, "verify.csv", model=file) as (stage, inventory):
        saved = VoiceModel.restored(store.read_model(model, store.VOICES)[1])
        new, files = read_voiceprints(saved, inputs, config, cores)
        rows = list(differences(saved, new, cores))
        write_table(stage / "verify.csv", COLUMNS, rows)
        write_inventory(stage / inventory, files)
    kinds = dict.fromkeys(row["finding"] for row in rows)
    lines = [
        f"{kind}: {some([row['id'] for row in rows if row['finding'] == kind], 10)}"
        for kind in kinds
    ]
    verdict = (
        "The input differs from the saved set."
        if rows
        else f"All {len(new.ids)} voiceprints are as they were saved."
    )
    return "\n".join([verdict, *lines, f"Results are in {out / 'verify.csv'}"])
