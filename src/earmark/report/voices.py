"""What the voices report shows: the dendrogram, the tree and the rules in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.methods.classifiers.rules import RuleSet
from earmark.methods.phonetics.profile import PHONETIC
from earmark.report import phonetics
from earmark.report.dendrogram import Dendrogram
from earmark.report.page import embedded, render
from earmark.report.player import Player
from earmark.report.tables import doubt, notes, table_rows, unused_rows, with_files
from earmark.report.tree import Line, draw_tree, outline

MOST_NAMED = 5000  # leaves of the dendrogram that a page lists
MOST_FEATURED = 60  # groups whose typical member gets an excerpt
READING = {
    "c4.5": "Exactly one rule holds, and it decides.",
    "ripper": "The first rule that holds decides.",
    "scorecard": "Every rule that holds gives its points; the class with most points wins.",
}
Model = dict[str, Any]
Rows = list[dict[str, Any]]


def _classes(model: Model) -> list[str]:
    return [
        f"group {name}" if model["row"]["target"] != "labels" and name.isdigit() else f'"{name}"'
        for name in model["classes"]
    ]


def _section(model: Model) -> dict[str, Any]:
    row, rules = model["row"], RuleSet.from_plain(model["rules"], model["additive"])
    classes = _classes(model)
    if row["representation"] == PHONETIC:
        title = f"{row['rules']} rules, right for {row['accuracy']:.0f}% of unseen recordings"
        lines = phonetics.rule_words(rules.rules, classes)
    else:
        title = (
            f"{row['model']} on {row['representation']} features: {row['rules']} rules, "
            f"{row['accuracy']:.1f}% right"
        )
        lines = rules.words(model["features"], classes)
    return {"title": title, "reading": READING[row["model"]], "lines": lines}


def write_rules(
    path: Path, models: Sequence[Model], groups: np.ndarray, profiles: np.ndarray | None
) -> dict[str, Any]:
    """Write all models' rules in words. With phonetic `profiles`, the terms and a sentence on each
    group come first. Returns these parts, for the page."""
    sections = list(map(_section, models))
    sentences = [] if profiles is None else phonetics.describe_groups(profiles, groups)
    terms = phonetics.glossary(sentences + sections[0]["lines"]) if sentences else []
    meanings = [f"{term.name.capitalize()}: {term.meaning}" for term in terms]
    parts = [["== The terms ==", *meanings], ["== The groups ==", *sentences]] if sentences else []
    parts += [[f"== {one['title']} ==", one["reading"], "", *one["lines"]] for one in sections]
    path.write_text(
        "\n".join("\n".join(part) + "\n" for part in parts), "utf-8", "backslashreplace"
    )
    return {"rules": sections, "sentences": sentences, "terms": terms}


def _tree(path: Path, models: Sequence[Model]) -> list[Line]:
    trees = (model for model in models if model["row"]["model"] == "c4.5")
    model = next(tree for tree in trees if tree["representation"] in (PHONETIC, "haar"))
    leaves = RuleSet.from_plain(model["rules"], False).rules
    lines = outline(leaves, model["features"], _classes(model))
    title = f"C4.5 on {model['representation']} features, for the {model['row']['target']}"
    draw_tree(path, lines, title)
    return lines


def _voiceprints(table: Rows, files: Rows, is_one_group: bool) -> Rows:
    """The rows of groups.csv with their files' facts. Without a confidence, the fit tells doubt."""
    rows = with_files(table, files, "id")
    first: dict[str, str] = {}
    for row in rows:
        original = first.setdefault(row["sha256"], row["id"])
        if original != row["id"] and not row.get("copy_of"):
            row["note"] = notes(row["note"], f"duplicate of {original}")
        if "confidence" in row:
            row["doubt"] = doubt(bool(row["group"]), row["confidence"])
        else:
            row["doubt"] = "placed" if row["fit"] > 0 or is_one_group else "unsure"
    return rows


def _urgency(row: dict[str, Any]) -> float:
    return bool(row["note"]) - (row.get("confidence") or row.get("fit") or 0)


def write_report(
    out: Path,
    player: Player,
    root: Path,
    tree: np.ndarray,
    groups: np.ndarray,
    ids: Sequence[str],
    models: Sequence[Model],
    table: Rows,
    files: Rows,
    facts: dict[str, Any],
) -> None:
    """`tree`, `groups` and `ids` are of the voiceprints that have a group."""
    dendrogram, rows = Dendrogram.of(tree, groups), _voiceprints(table, files, not groups.any())
    dendrogram.draw(out / "dendrogram.png", ids)
    player.add_rows(root, sorted(rows, key=_urgency, reverse=True), "id")
    named = {row["id"]: row for row in rows}
    leaves = [named[ids[leaf]] for leaf in dendrogram.order]
    for place, row in enumerate(leaves, 1):
        row["place"] = place
    best_fits = {row["group"]: row for row in sorted(leaves, key=lambda row: row["fit"])}
    typical = [best_fits[group] for group in sorted(best_fits)]
    for row in typical[:MOST_FEATURED]:
        player.feature(row["id_sound"])
    listed = [*rows, *({"id": row["path"]} | row for row in unused_rows(files))]
    render(
        out / "report.html",
        "voices.html",
        **facts,
        player=player,
        files=files,
        overview=embedded("image/png", (out / "dendrogram.png").read_bytes()),
        leaves=leaves if len(leaves) <= MOST_NAMED else [],
        dendrogram=dendrogram,
        tree=_tree(out / "tree.png", models),
        typical=typical,
        doubts=Counter(row["doubt"] for row in rows),
        total=len(listed),
        table=table_rows(listed, _urgency),
    )
