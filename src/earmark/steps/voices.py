"""The finding on voices: its tables, rules, model and report."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.casework.store import VOICES, write_model
from earmark.files.bundle import load
from earmark.files.inventory import count_line, skipped_hashes
from earmark.files.tables import write_table
from earmark.methods.classifiers.evaluation import MEASURES
from earmark.methods.clustering.metrics import label_scores
from earmark.methods.voices.hierarchy import newick
from earmark.methods.voices.model import VoiceModel
from earmark.methods.voices.prints import Voiceprints
from earmark.methods.voices.space import Space
from earmark.report.confounds import check, confounds
from earmark.report.record import write_record
from earmark.report.voices import write_report, write_rules
from earmark.steps.hierarchy import read_items
from earmark.steps.inventory import Others, inventory


def report_voices(
    folder: Path,
    series: Path,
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
    comparison: Path | None = None,
    readers: Sequence[Path] = (),
    others: Others = (),
    listed: Sequence[Sequence[str]] = (),
    ubm: Path | None = None,
    vectors: Sequence[Path] = (),
    **reading: Any,
) -> None:
    out, bundle, linked, grouped, learned = (
        folder / "voices",
        load(series),
        load(hierarchy, "tree"),
        load(cut),
        load(rules),
    )
    groups, truth = grouped["groups"], [labels.get(name, "") for name in bundle["names"]]
    models = sorted(
        learned["models"], key=lambda model: (-model["row"]["accuracy"], model["row"]["rules"])
    )
    rows = [
        dict(zip(grouped["table"], row, strict=True))
        for row in zip(*grouped["table"].values(), strict=True)
    ]
    classifiers, distances = (
        [model["row"] for model in learned["models"]],
        load(comparison)["rows"] if comparison else [],
    )
    write_table(out / "groups.csv", list(rows[0]), rows)
    write_table(
        out / "classifiers.csv",
        ["model", "representation", "target", *MEASURES, "rules"],
        classifiers,
    )
    write_table(out / "distances.csv", ["distance", "linkage", "acc", "nmi"], distances)
    (out / "dendrogram.nwk").write_text(
        newick(linked["tree"], bundle["ids"]), "utf-8", "backslashreplace"
    )

    def listing(values: Any) -> list[Any]:
        return [values[i] for i in bundle["listing"]]

    items, centre = read_items(bundle, space["distance"], vectors)
    known = Voiceprints(*map(listing, (bundle["ids"], bundle["hashes"], truth)), [], listing(items))  # type: ignore[call-arg]
    reading |= load(ubm) | {"mean_supervector": centre} if ubm else {}
    reading["skipped"] = skipped_hashes(inventory(readers, others))
    best = {name: value for name, value in models[0].items() if name != "row"}
    saved = VoiceModel(
        Space(**space, steps=bundle["steps"]),
        known,
        grouped["table"]["group"],
        listing(learned["answers"]),
        grouped["neighbour_distances"],
        best,
        reading,
    )
    write_model(out / "model", VOICES, saved.stored())

    files = inventory(readers, others) + [
        {"path": name, "sha256": digest, "status": "used"} for name, digest in listed
    ]
    scores, top, sizes = label_scores(truth, groups), models[0]["row"], np.bincount(groups).tolist()
    lines = ["Demo: synthetic voices saying one phrase."] * is_demo + [count_line(files)]
    lines.append(
        f"Voices by {space['distance']}: {len(groups)} voiceprints in {len(sizes)} group(s), "
        f"count {'given' if grouped['given'] else 'estimated'}."
    )
    lines += (
        [f"Against {scores['labelled']} labels: ACC {scores['acc']:.1f}, NMI {scores['nmi']:.1f}."]
        if scores
        else []
    )
    lines.append(
        f"Best rules for the {top['target']}: {top['model']} on {top['representation']}, "
        f"{top['rules']} rules, accuracy {top['accuracy']:.1f}."
    )
    (out / "summary.txt").write_text(
        "\n".join([*lines, *notes, "Read voices/report.html.", ""]), "utf-8", "backslashreplace"
    )

    unrelated = {name: column for name, column in columns.items() if column != labels}
    if readers:
        checks = confounds(bundle["names"], groups, files, unrelated)
    else:
        checks = [
            check(
                "length",
                np.log2(bundle["counts"] / np.median(bundle["counts"]))
                .round()
                .astype(int)
                .tolist(),
                groups,
            )
        ]
    table = [
        row | {"label": label, "sha256": digest}
        for row, label, digest in zip(rows, known.labels, known.hashes, strict=True)
    ]
    facts = {
        "distance": space["distance"],
        "linkage": linkage,
        "given": grouped["given"],
        "sizes": sizes,
        "notes": notes,
    }
    facts |= {
        "classifiers": classifiers,
        "distances": distances,
        "best": top,
        "scores": scores,
        "checks": checks,
    }
    facts |= {
        "is_demo": is_demo,
        "record": write_record(out / "run.json", provenance, files, scores),
    }
    write_report(
        out,
        linked,
        groups,
        bundle["ids"],
        models,
        table,
        files,
        rules=write_rules(out / "rules.txt", models),
        **facts,
    )
