"""A case's tables, summary and report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.casework import checks, custody, findings, handsets, parts, people, store
from earmark.casework.people import Rows
from earmark.casework.ratios import PROPOSITIONS
from earmark.files import inventory as listing
from earmark.files.bundle import Shards, load
from earmark.files.clusters import PIECES, cluster_rows
from earmark.files.tables import write_table
from earmark.methods.channel.method import Corpus
from earmark.methods.channel.scorer import KnownPhones
from earmark.methods.channel.spectra import Measures
from earmark.methods.ties.ladder import STRAY, Ladder, is_stray
from earmark.methods.ties.likeness import Likeness
from earmark.report.case import Case, write_report
from earmark.report.player import Player
from earmark.report.record import write_record
from earmark.report.tables import notes as joined
from earmark.steps.inventory import Others, inventory
from earmark.steps.ladder import read_case
from earmark.steps.measures import read_corpus
from earmark.steps.traces import read_changed

NO_REFERENCES: dict[str, Any] = {"root": "", "handsets": {}, "others": [], "in_input": []}
MOST_SENTENCES = 10  # in the summary


def _exhibits(
    spectra: Sequence[Path], placement: Path, voices: Path | None, files: Rows, ladder: Ladder
) -> Rows:
    """Each recording's row of recordings.csv, with its cluster, its voice group, its `number`
    among the recordings and its `row` in the ladder."""
    shards, facts = Shards(spectra), {row["path"]: row for row in files}
    clusters = load(placement)["clusters"][0]
    lone = {"groups": np.full(len(shards), -1), "confidence": np.zeros(len(shards))}
    grouping = load(voices) if voices else lone
    rows = cluster_rows(shards.keys, shards.gather("spans"), clusters, np.zeros(len(shards)))
    for number, row in enumerate(rows):
        row |= facts[row["path"]] | {"number": number, "row": int(ladder.stand_in[number])}
        row["voice"] = int(grouping["groups"][number]) + 1 or ""
        row["voice_confidence"] = float(grouping["confidence"][number])
    return sorted(rows, key=lambda row: (row["path"], row.get("segment", 0)))


def _name_handsets(
    notes: Rows, chances: np.ndarray, seized: handsets.Seized, remarks: list[str], known: Rows
) -> None:
    """Give each note its row of handsets.csv. `known` are the references' files."""
    numbers = [note["number"] for note in notes]
    answers = handsets.handset_rows(chances[numbers], seized, [remarks[n] for n in numbers])
    files = {name: [row for row in known if row["handset"] == name] for name in seized.names}
    twins = set(seized.rows.tolist())
    for note, answer in zip(notes, answers, strict=True):
        conflict = checks.against_references(note, files.get(answer["handset"], []))
        twin = "it is itself one of the references" * (note["row"] in twins)
        note |= answer | {"note": joined(answer["note"], conflict, twin), "conflict": conflict}


def _place_parts(
    spectra: Sequence[Path],
    placement: Path,
    sources: Measures,
    chances: np.ndarray,
    seized: handsets.Seized,
) -> Rows:
    if not len(chances):
        return []
    _, _, corpus = read_corpus(spectra)
    phones = KnownPhones.learn(corpus.kept, load(placement)["clusters"][0][corpus.rows])
    return parts.place_parts(read_changed(spectra), sources, phones, chances, seized)


def _summary(case: Case) -> str:
    named = Counter(note["handset"] or note["answer"] for note in case.notes)
    lines = [f"Handsets: {', '.join(f'{n}: {name}' for name, n in named.most_common())}."]
    lines = lines if case.validation else []
    lines += [f"{row['handset']}: {row['advice']}" for row in case.validation if row["advice"]]
    for row in case.findings[:MOST_SENTENCES]:
        lines.append(f"{row['doubt'].capitalize()} ({row['chance']:.2f}): {row['sentence']}")
    lines += ["No sign of a second phone, a shared one or a change."] * (not case.findings)
    if changed := len({part["path"] for part in case.parts}):
        lines.append(f"{changed} exhibit(s) may hold several phones; case/parts.csv places each.")
    return "\n".join([*lines, *case.remarks, "Read case/report.html first.", ""])


def _write_tables(out: Path, case: Case) -> None:
    pieces = [name for name in PIECES if any(name in note for note in case.notes[:1])]
    write_table(out / "handsets.csv", [*handsets.COLUMNS, *pieces], case.notes)
    write_table(out / "people.csv", people.COLUMNS, case.people)
    write_table(out / "parts.csv", parts.COLUMNS, case.parts)
    write_table(out / "findings.csv", findings.COLUMNS, case.findings)
    write_table(out / "metadata.csv", checks.COLUMNS, case.metadata)
    columns = [*listing.COLUMNS, "role", "handset"]
    write_table(out / custody.FILES, columns, [*case.files, *case.references])
    (out / "summary.txt").write_text(_summary(case), "utf-8", "backslashreplace")


@threadpool_limits.wrap(1)  # `threads` are for the excerpts
def report_case(
    folder: Path,
    spectra: Sequence[Path],
    reference_spectra: Sequence[Path],
    ladder: Path,
    channel: Path,
    voiceprints: Sequence[Path],
    references: dict[str, Any] | None,
    calibration: str | None,
    labels: dict[str, Any] | None,
    others: Others,
    is_demo: bool,
    root: str,
    provenance: dict[str, Any],
    threads: int,
    paper: Path | None = None,
    voices: Path | None = None,
) -> None:
    out, given = folder / "case", references or NO_REFERENCES
    columns, owners = (labels or {}).get("columns", {}), given["handsets"]
    keys, known_keys, measures, mixed = read_case(spectra, reference_spectra)
    rungs = Ladder(**load(ladder))
    likeness = Likeness(measures, rungs) if len(rungs.clusters) else None
    files = [row | {"role": "exhibit"} for row in inventory(spectra, others)]
    known = [
        row | {"role": "reference", "handset": owners.get(row["path"], "")}
        for row in inventory(reference_spectra, given["others"])
    ]
    aside = set(given["in_input"])
    notes = _exhibits(spectra, paper or channel, voices, files, rungs)
    notes = [note for note in notes if note["path"] not in aside]

    names = [owners.get(listing.path_of(key), "") for key in known_keys]
    of_files, of_sources = np.split(rungs.stand_in, [len(keys) + len(known_keys)])
    seized = handsets.Seized.of(sorted(set(owners.values())), names, of_files, len(keys))
    weighed = handsets.weigh_exhibits(likeness, np.r_[of_files[: len(keys)], of_sources], seized)
    chances = weighed[: len(keys)] * (1 - mixed[: len(keys), None])
    unlike = np.where(is_stray(measures), STRAY, Corpus(measures, mixed=mixed).notes).tolist()
    _name_handsets(notes, chances, seized, unlike, known)
    sources = measures.take(np.arange(len(of_files), len(mixed)))
    placed = _place_parts(spectra, paper or channel, sources, weighed[len(keys) :], seized)
    remarks, metrics, stated = people.credit(notes, columns), None, {}
    if calibration and references:
        asked = measures.take(np.array([note["number"] for note in notes], int))
        metrics = handsets.add_ratios(notes, asked, measures, seized, Path(calibration))
        stated = store.stated_hash(store.find_model(Path(calibration), store.CALIBRATION))
    elif calibration:
        remarks.append("The calibration was not used: a ratio needs --references.")

    uses = people.gather_uses(notes)
    linked = people.telling(uses)
    same = people.link_uses(linked, likeness, chances)
    people.name_phones(uses, linked, same)
    for use in uses:
        for note in use.notes:
            note["phone"] = use.phone
    case = Case(
        is_demo=is_demo,
        notes=notes,
        parts=[part for part in placed if part["path"] not in aside],
        files=files,
        references=known,
        validation=handsets.validation_rows(likeness, seized),
        people=[use.row() for use in uses],
        findings=findings.find(linked, same, Shards(voiceprints).gather("vectors")),
        checks=checks.cluster_checks(notes, columns, likeness),
        metadata=checks.metadata_rows(notes),
        remarks=remarks,
        label_notes=(labels or {}).get("notes", []),
        metrics=metrics,
        propositions=PROPOSITIONS,
        record=write_record(out / "run.json", provenance, [*files, *known], {}, **stated),
    )
    _write_tables(out, case)
    player = Player(provenance, "case/report.html", threads, [*spectra, *reference_spectra])
    write_report(out / "report.html", case, Path(root), Path(given["root"]), player)
