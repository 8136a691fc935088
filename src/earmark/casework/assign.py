"""Place new recordings, or new voices, with a saved model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.casework import store
from earmark.casework.intake import take_in
from earmark.casework.results import results
from earmark.config.model import Config
from earmark.files.clusters import cluster_rows
from earmark.files.given import existing
from earmark.files.inventory import count_line
from earmark.files.listing import folder_of
from earmark.files.tables import write_table
from earmark.report.assign import write_report

Rows = list[dict[str, Any]]


def _phones(
    model: dict[str, Any], inputs: Sequence[str], config: Config, cores: int
) -> tuple[Rows, Rows]:
    from earmark.casework.migrations import phones_from_format_1
    from earmark.methods.channel.scorer import KnownPhones, Scorer
    from earmark.methods.channel.spectra import measure, stack

    if model[store.VERSION] == 1:
        phones = phones_from_format_1(model)
    else:
        phones = store.restored(KnownPhones, model | {"scorer": store.restored(Scorer, model)})
    source = existing(inputs)
    found = take_in(source, Path(config.out), measure, cores, **config.segments.model_dump())
    measures = stack(found.features)
    rows = cluster_rows(found.keys, found.spans, *phones.assign(measures))
    notes = phones.notes(measures).tolist()
    return [row | {"note": note} for row, note in zip(rows, notes, strict=True)], found.files


def _voices(
    model: dict[str, Any], inputs: Sequence[str], config: Config, cores: int
) -> tuple[Rows, Rows]:
    from earmark.casework.voice_model import VoiceModel
    from earmark.casework.voiceprints import read_voiceprints

    saved = VoiceModel.restored(model)
    new, files = read_voiceprints(saved, inputs, config, cores)
    return saved.classify(new, cores), files


def assign(
    model: Path, inputs: Sequence[str], config: Config, cores: int, command: str = ""
) -> str:
    out, file = Path(config.out), store.find_model(model, store.DEVICES, store.VOICES)
    with results("assign", "assigned.csv", map(Path, inputs), file, config, command) as made:
        kind, content = store.read_model(model, store.DEVICES, store.VOICES)
        rows, files = (_phones if kind == store.DEVICES else _voices)(
            content, inputs, config, cores
        )
        write_table(made.stage / "assigned.csv", list(rows[0]), rows)
        root = folder_of(existing(inputs))
        write_report(*made.account_for(files, cores), root, rows, files, kind == store.VOICES)
    unknown = sum(row["cluster"] == "" for row in rows)
    return (
        f"{count_line(files)}\n{len(rows) - unknown} placed, "
        f"{unknown} in none of the known clusters.\nResults are in {out / 'assigned.csv'}"
    )
