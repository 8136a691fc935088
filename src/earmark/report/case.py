"""What the report of a case shows."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from earmark.methods.sampling import evenly
from earmark.report.page import render
from earmark.report.player import Player
from earmark.report.tables import SURE, file_rows, notes, table_rows, unused_rows

MOST_PEOPLE, MOST_PHONES = 40, 12  # in the grid and the picture
MOST_DOTS = 300  # in one lane
MOST_FINDINGS = 12  # at the top of the page
LEFT, WIDTH, LANE = 330, 690, 22  # of the picture, in its own units
TICKS = 5
PASSED_ON = {"true": "forwarded", "copy": "another sender sent it too, and no later"}
Rows = list[dict[str, Any]]


@dataclass
class Case:
    """`notes` has a row for each exhibit; `files` and `references` one for each file."""

    is_demo: bool
    notes: Rows
    parts: Rows  # of the exhibits that hold several phones
    files: Rows
    references: Rows
    validation: Rows
    people: Rows
    findings: Rows
    checks: Rows
    metadata: Rows
    remarks: list[str]
    label_notes: list[str]
    metrics: Mapping[str, Any] | None
    propositions: Sequence[str]
    record: dict[str, Any]


def _handsets(case: Case) -> Rows:
    rows = []
    for row in case.validation:
        own = [note for note in case.notes if note["handset"] == row["handset"]]
        rows.append(
            row
            | {"exhibits": len(own), "sure": sum(note["confidence"] >= SURE for note in own)}
            | {"people": Counter(note["person"] for note in own).most_common()}
        )
    return rows


def _grid(people: Rows) -> dict[str, Any]:
    """The count of notes by person and phone, for the busiest of each."""
    cells, phones = Counter[tuple[str, str]](), Counter[str]()
    for row in people:
        cells[row["person"], row["phone"]] += row["recordings"]
        phones[row["phone"]] += row["recordings"]
    names = list(dict.fromkeys(row["person"] for row in people))
    shown = {phone for phone, _ in phones.most_common(MOST_PHONES)}
    order = dict.fromkeys(row["phone"] for row in people if row["phone"] in shown)
    return {
        "cells": cells,
        "people": names[:MOST_PEOPLE],
        "phones": sorted(order, key=lambda phone: not phone),
        "is_cut": len(names) > MOST_PEOPLE or len(phones) > MOST_PHONES,
    }


def _over_time(exhibits: Rows, people: Sequence[str]) -> dict[str, Any] | None:
    """A band for each person, with a lane for each of their phones and a dot for each note."""
    timed: dict[str, dict[str, list[Any]]] = {name: defaultdict(list) for name in people}
    dated = [
        (datetime.fromisoformat(note["made"]).replace(tzinfo=None), note)
        for note in exhibits
        if note["made"] and note["person"] in timed
    ]
    if not dated:
        return None
    dated.sort(key=lambda pair: pair[0])
    start, span = dated[0][0], max(dated[-1][0] - dated[0][0], timedelta(minutes=TICKS))
    for time, note in dated:
        place = round(LEFT + WIDTH * ((time - start) / span), 1)
        timed[note["person"]][note["phone"]].append((place, note))
    bands, top = [], 0
    for person, phones in ((person, phones) for person, phones in timed.items() if phones):
        lanes = [
            (top + (row + 0.5) * LANE, phone, [dots[i] for i in evenly(len(dots), MOST_DOTS)])
            for row, (phone, dots) in enumerate(phones.items())
        ]
        bands.append({"person": person, "top": top, "height": LANE * len(lanes), "lanes": lanes})
        top += LANE * len(lanes) + 4
    form = "%Y-%m-%d" if span.days >= TICKS else "%m-%d %H:%M"
    shares = [tick / (TICKS - 1) for tick in range(TICKS)]
    ticks = [(LEFT + WIDTH * share, f"{start + span * share:{form}}") for share in shares]
    return {"bands": bands, "height": top, "ticks": ticks, "dots": len(dated)}


def write_report(path: Path, case: Case, root: Path, references: Path, player: Player) -> None:
    exhibits = [
        note | {"note": notes(note["note"], PASSED_ON.get(note["forwarded"]), note["reason"])}
        for note in case.notes
    ]
    player.add_rows(root, sorted(exhibits, key=lambda note: note["confidence"]))
    known = file_rows(case.references)
    player.add_rows(references, known)
    if not case.validation:
        exhibits = [note | {"answer": "", "confidence": ""} for note in exhibits]
        for note in exhibits:
            note["note"] = note["note"].partition("; ")[2]
    table, grid = [*exhibits, *unused_rows(case.files)], _grid(case.people)
    render(
        path,
        "case.html",
        **vars(case),
        player=player,
        handsets=_handsets(case),
        answers=Counter(note["answer"] for note in case.notes),
        most_findings=MOST_FINDINGS,
        grid=grid,
        picture=_over_time(exhibits, grid["people"]),
        passed_on=sum(bool(note["forwarded"]) for note in exhibits),
        by_voice=sum(note["known_by"] == "voice" for note in exhibits),
        conflicts=[note for note in exhibits if note["conflict"]],
        table=table_rows(table, lambda row: bool(row["note"])),
        total=len(table),
        known=known,
    )
