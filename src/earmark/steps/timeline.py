"""Where the phone changes inside each file: the table, the summary and the report."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.files.inventory import count_line, require_usable
from earmark.files.tables import write_table
from earmark.report.player import Player
from earmark.report.record import write_record
from earmark.report.timeline import MOST_DRAWN, Traced, write_report
from earmark.steps.inventory import Others, inventory
from earmark.steps.traces import Rows, add_media, read_parts

COLUMNS = ("path", "channel", "start", "end", "source", "confidence", "note")


def _summary(files: Rows, traced: Sequence[Traced]) -> str:
    several = [one for one in traced if one.sources > 1]
    return (
        f"{count_line(files)}\nTimeline: {len(several)} file(s) hold more than one recording "
        f"chain, {sum(one.is_sure for one in several)} of them surely; "
        f"{sum(not one.is_searched for one in traced)} had too little speech to search.\n"
        "No change found is not proof of no edit. Read timeline/report.html.\n"
    )


def report_timeline(
    folder: Path,
    spectra: Sequence[Path],
    others: Others,
    root: str,
    provenance: dict[str, Any],
    threads: int,
) -> None:
    files, parts, out = inventory(spectra, others), read_parts(spectra), folder / "timeline"
    require_usable(files)
    traced = [Traced(x, parts[x["path"]]) for x in files if x["path"] in parts]
    write_table(out / "parts.csv", COLUMNS, (row for one in traced for row in one.parts))
    (out / "summary.txt").write_text(_summary(files, traced), "utf-8")
    several = sorted((x for x in traced if x.sources > 1), key=lambda one: -one.confidence)
    add_media([part for one in several[:MOST_DRAWN] for part in one.parts])
    record = write_record(out / "run.json", provenance, files, {})
    player = Player(provenance, "timeline/report.html", threads, spectra)
    write_report(out / "report.html", record, player, Path(root), traced, several, files)
