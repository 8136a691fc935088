"""The finding on voices: its tables, rules, model and report."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earmark.casework.store import VOICES, write_model
from earmark.casework.voice_model import VoiceModel
from earmark.casework.voice_set import VoiceSet, recording_names
from earmark.files.bundle import Bundle, Shards, evenly, load
from earmark.files.inventory import count_line, piece_of, skipped_hashes
from earmark.files.tables import write_table
from earmark.methods.classifiers.evaluation import MEASURES
from earmark.methods.clustering.metrics import label_scores
from earmark.methods.speakers import background
from earmark.methods.voices.hierarchy import newick
from earmark.methods.voices.space import VOICEPRINT, Space
from earmark.report.confounds import check, confounds
from earmark.report.figures import load_fonts
from earmark.report.page import compile_page
from earmark.report.player import Player
from earmark.report.record import write_record
from earmark.report.voice_finding import cautions, count_words
from earmark.report.voices import write_report, write_rules
from earmark.steps.hierarchy import read_items
from earmark.steps.inventory import Others, inventory
from earmark.steps.speakers import hierarchy_of, read_voiceprints

PLACES = ("device", "room")  # labels that groups of voices should not follow
NEIGHBOUR_SAMPLE = 256  # voiceprints that show the usual distance to a nearest neighbour


class Measured(NamedTuple):
    """What differs between the hierarchy of series and that of voiceprints."""

    space: Space
    items: list[np.ndarray]  # what distances compare
    neighbour_distances: np.ndarray
    tree: np.ndarray  # of the voiceprints that have a group
    estimate: int
    count_words: str
    reading: dict[str, Any]  # for the saved model


def warm_up() -> None:
    compile_page("voices.html")
    load_fonts()


def _of_series(
    bundle: Bundle, hierarchy: Path, grouped: Bundle, space: dict[str, Any],
    vectors: Sequence[Path], ubm: Path | None,
) -> Measured:  # fmt: skip
    linked, (items, centre) = (
        load(hierarchy, "tree"),
        read_items(bundle, space["distance"], vectors),
    )
    return Measured(
        Space(**space, steps=bundle["steps"]),
        items,
        grouped["neighbour_distances"],
        linked["tree"],
        linked["count"],
        count_words(linked["scores"][1:], "score {:.2f}"),
        load(ubm) | {"mean_supervector": centre} if ubm else {},
    )


def _of_voiceprints(
    linked: Bundle, shards: Sequence[Path], own: Sequence[Path], embedding: dict[str, Any] | None
) -> Measured:
    space, hierarchy = Space(VOICEPRINT, None, False, False, 1), hierarchy_of(linked)
    vectors, speech, _ = read_voiceprints(shards, own)[1]
    spoken = list(vectors[speech > 0, None])
    sample = [spoken[row] for row in evenly(len(spoken), NEIGHBOUR_SAMPLE)]
    nearest = np.partition(space.between(sample, spoken), 1)[:, 1]  # the first is each itself
    chances = hierarchy.count_chances()
    reading: dict[str, Any] = {"background": background.record()["sha256"]}
    if embedding:
        reading["embedding"] = embedding | {"size": vectors.shape[1]}
    return Measured(
        space,
        list(vectors[:, None]),
        nearest,
        hierarchy.whole_tree(),
        hierarchy.likeliest_count(),
        count_words(list(enumerate(chances.tolist(), 1)), "{:.0%}"),
        reading,
    )


def _save_model(
    folder: Path, bundle: Bundle, measured: Measured, truth: list[str], groups: list[int | None],
    answers: list[str], best: dict[str, Any], reading: dict[str, Any],
) -> VoiceSet:  # fmt: skip
    def listed(values: Sequence[Any]) -> list[Any]:
        return [values[row] for row in bundle["listing"]]

    known = VoiceSet(
        listed(bundle["ids"]), listed(bundle["hashes"]), listed(truth), [], listed(measured.items)
    )
    saved = VoiceModel(
        measured.space,
        known,
        [group or "" for group in groups],
        listed(answers),
        measured.neighbour_distances,
        {name: value for name, value in best.items() if name != "row"},
        reading | measured.reading,
    )
    write_model(folder, VOICES, saved.stored())
    return known


def _pieces(readers: Sequence[Path]) -> dict[str, dict[str, float]]:
    """Where each piece lies in its file, by its id, if files were cut."""
    if not readers or not any(map(piece_of, (shards := Shards(readers)).keys)):
        return {}
    spans = zip(recording_names(shards.keys)[0], shards.gather("spans").tolist(), strict=True)
    return {name: {"start": start, "end": end} for name, (start, end) in spans}


def _summary(files: list[dict[str, Any]], facts: dict[str, Any]) -> str:
    scores, best, sizes = facts["scores"], facts["best"], facts["sizes"]
    lines = ["Demo: synthetic voices saying one phrase."] * facts["is_demo"] + [
        count_line(files),
        f"Voices by {facts['distance']}: {sum(sizes)} voiceprints in {len(sizes)} group(s), "
        f"count {'given' if facts['given'] else 'estimated'}.",
    ]
    if facts["not_speech"]:
        lines.append(f"{facts['not_speech']} recording(s) hold no speech, and are in no group.")
    if scores:
        lines.append(
            f"Against {scores['labelled']} labels: ACC {scores['acc']:.1f}, "
            f"NMI {scores['nmi']:.1f}."
        )
    lines.append(
        f"Best rules for the {best['target']}: {best['model']} on {best['representation']}, "
        f"{best['rules']} rules, accuracy {best['accuracy']:.1f}."
    )
    return "\n".join([*lines, *facts["cautions"], *facts["notes"], "Read voices/report.html.", ""])


def report_voices(
    folder: Path,
    hierarchy: Path,
    cut: Path,
    rules: Path,
    space: dict[str, Any],
    linkage: str,
    labels: dict[str, str],
    columns: dict[str, dict[str, str]],
    notes: list[str],
    is_demo: bool,
    provenance: dict[str, Any],
    series: Path | None = None,
    more_rules: Path | None = None,
    comparison: Path | None = None,
    readers: Sequence[Path] = (),
    others: Others = (),
    listed: Sequence[Sequence[str]] = (),
    ubm: Path | None = None,
    vectors: Sequence[Path] = (),
    embedding: dict[str, Any] | None = None,
    root: str = "",
    **reading: Any,
) -> None:
    """Without `series`, the `hierarchy` is one of voiceprints, which the `readers` took."""
    out, bundle, grouped = folder / "voices", load(series or hierarchy), load(cut)
    groups, truth = grouped["groups"], [labels.get(name, "") for name in bundle["names"]]
    scores, learned = (
        label_scores(truth, groups),
        [load(path) for path in (rules, more_rules) if path],
    )
    if series:
        measured, distance = (
            _of_series(bundle, hierarchy, grouped, space, vectors, ubm),
            space["distance"],
        )
        distances = load(comparison)["rows"] if comparison else []
    else:
        measured, linkage = _of_voiceprints(bundle, readers, vectors, embedding), "average"
        distance = embedding["name"] if embedding else VOICEPRINT
        distances = [{"distance": distance, "linkage": linkage, **scores}] if scores else []
    models = [
        model
        for some in learned
        for model in sorted(
            some["models"], key=lambda m: (-m["row"]["accuracy"], m["row"]["rules"])
        )
    ]
    table, has_group = grouped["table"], groups >= 0
    rows = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
    classifiers = [model["row"] for some in learned for model in some["models"]]
    ids = [name for name, kept in zip(bundle["ids"], has_group, strict=True) if kept]
    write_table(out / "groups.csv", list(table), rows)
    measures = ["model", "representation", "target", *MEASURES, "rules"]
    write_table(out / "classifiers.csv", measures, classifiers)
    write_table(out / "distances.csv", ["distance", "linkage", "acc", "nmi"], distances)
    (out / "dendrogram.nwk").write_text(newick(measured.tree, ids), "utf-8", "backslashreplace")

    files = inventory(readers, others)
    reading["skipped"] = skipped_hashes(files)
    known = _save_model(
        out / "model",
        bundle,
        measured,
        truth,
        table["group"],
        learned[0]["answers"],
        models[0],
        reading,
    )
    files += [{"path": name, "sha256": digest, "status": "used"} for name, digest in listed]
    if readers:
        alike = [name for name, column in columns.items() if column == labels]
        own = min(alike, key=PLACES.__contains__, default="")  # the rest may explain the groups
        unrelated = {name: column for name, column in columns.items() if name != own}
        checks = confounds(bundle["names"], groups, files, unrelated, PLACES)
    else:
        doublings = np.log2(bundle["counts"] / np.median(bundle["counts"]))
        checks = [check("length", doublings.round().astype(int).tolist(), groups)]
    facts = {
        "distance": distance,
        "by_voiceprint": not series,
        "is_own": bool(embedding),
        "linkage": linkage,
        "given": grouped["given"],
        "counts": measured.count_words,
        "sizes": np.bincount(groups[has_group]).tolist(),
        "not_speech": int((~has_group).sum()),
        "cautions": cautions(table, measured.estimate, models[0]["row"], learned[0]["answers"]),
        "notes": notes,
        "classifiers": classifiers,
        "distances": distances,
        "best": models[0]["row"],
        "scores": scores,
        "checks": checks,
        "is_demo": is_demo,
        "record": write_record(out / "run.json", provenance, files, scores),
    }
    (out / "summary.txt").write_text(_summary(files, facts), "utf-8", "backslashreplace")
    pieces = _pieces(readers)
    shown = [
        row | {"label": label, "sha256": digest} | pieces.get(row["id"], {})
        for row, label, digest in zip(rows, known.labels, known.hashes, strict=True)
    ]
    words = write_rules(out / "rules.txt", models, groups, bundle.get("profiles"))
    player, kept = Player(provenance, "voices/report.html", 1, readers), groups[has_group]
    write_report(
        out, player, Path(root), measured.tree, kept, ids, models, shown, files, words | facts
    )
