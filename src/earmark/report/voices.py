"""What the voices report shows: the dendrogram, the tree and the rules in words."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.cluster import hierarchy

from earmark.methods.classifiers.rules import Rule, RuleSet
from earmark.methods.phonetics.profile import PHONETIC
from earmark.report import phonetics
from earmark.report.colours import GREY, colour
from earmark.report.figures import figure, plain
from earmark.report.page import embedded, render
from earmark.report.tables import table_rows

MOST_LEAVES = 120
TREE_DEPTH = 6
READING = {
    "c4.5": "Exactly one rule holds, and it decides.",
    "ripper": "The first rule that holds decides.",
    "scorecard": "Every rule that holds gives its points; the class with most points wins.",
}
Model = dict[str, Any]


def _section(model: Model) -> dict[str, Any]:
    row, rules = model["row"], RuleSet.from_plain(model["rules"], model["additive"])
    classes = [
        f"group {name}" if row["target"] != "labels" and name.isdigit() else f'"{name}"'
        for name in model["classes"]
    ]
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


def draw_dendrogram(path: Path, tree: np.ndarray, groups: np.ndarray, ids: Sequence[str]) -> None:
    """The last mergers only, where there are many; a leaf then shows how many it holds."""
    owners = groups.tolist()
    for left, right in tree[:, :2].astype(int):
        owners.append(owners[left] if owners[left] == owners[right] else -1)

    def leaf(node: int) -> str:
        return plain(ids[node], 20) if node < len(ids) else f"({tree[node - len(ids), 3]:.0f})"

    with figure(path, 11, 4.2) as axes:
        drawn = hierarchy.dendrogram(
            tree, MOST_LEAVES, "lastp", ax=axes, link_color_func=lambda node: colour(owners[node]),
            leaf_label_func=leaf, leaf_rotation=90, leaf_font_size=6 if len(ids) > 50 else 9,
        )  # fmt: skip
        leaves = np.array([owners[node] for node in drawn["leaves"]])
        for group in set(leaves.tolist()) - {-1}:
            box = {"facecolor": colour(group), "edgecolor": "none", "pad": 2}
            axes.text(
                10 * np.flatnonzero(leaves == group).mean() + 5,
                0,
                group + 1,
                color="white",
                ha="center",
                va="bottom",
                bbox=box,
            )
        if 0 < groups.max() < len(tree):
            axes.axhline(tree[-groups.max() - 1 :][:2, 2].mean(), color=GREY, linestyle="--")
        axes.set(ylabel="Distance", xlabel="Voiceprints; (n) stands for n of them")


def draw_tree(path: Path, model: Model) -> None:
    """Sideways, a leaf to each line. Branches past a depth are drawn as one leaf."""
    leaves = RuleSet.from_plain(model["rules"], False).rules
    lines = len({tuple(rule.conditions[:TREE_DEPTH]) for rule in leaves})
    depth, free = min(max(len(rule.conditions) for rule in leaves), TREE_DEPTH), iter(range(lines))

    def branch(axes: Any, rules: list[Rule], level: int) -> float:
        if len(rules) == 1 or level == TREE_DEPTH:
            counts, line = np.sum([rule.values for rule in rules], axis=0), next(free)
            name = plain(model["classes"][counts.argmax()], 16)
            words = (
                f"{name} ({counts.max()} of {counts.sum()})"
                if len(rules) == 1
                else f"{len(rules)} more leaves"
            )
            axes.text(
                level,
                line,
                words,
                va="center",
                fontsize=8,
                bbox={"facecolor": "#dcebf7", "edgecolor": "none"},
            )
            return line
        test, ends = rules[0].conditions[level], []
        for above in (False, True):
            ends.append(
                end := branch(
                    axes, [r for r in rules if r.conditions[level].above == above], level + 1
                )
            )
            axes.plot([level + 0.5, level + 1], [end, end], color=GREY, linewidth=1)
            axes.text(
                level + 0.53,
                end - 0.06,
                f"{'>' if above else '<='} {test.threshold:.4g}",
                fontsize=7,
            )
        middle = sum(ends) / 2
        axes.plot(
            [level, level + 0.5, level + 0.5, level + 0.5],
            [middle, middle, *ends],
            color=GREY,
            linewidth=1,
        )
        words = model["features"][test.feature].replace(" (", "\n(")
        axes.text(
            level + 0.5,
            middle,
            words,
            ha="center",
            va="center",
            fontsize=7,
            bbox={"facecolor": "white", "edgecolor": GREY, "pad": 2},
        )
        return middle

    with figure(path, 1.9 * depth + 2, 0.48 * lines + 0.8) as axes:
        branch(axes, leaves, 0)
        axes.set(xlim=(0, depth + 0.9), ylim=(lines - 0.5, -0.5))
        axes.set_title(
            f"C4.5 on {model['representation']} features, for the {model['row']['target']}",
            fontsize=10,
        )
        axes.axis("off")


def write_report(
    out: Path,
    tree: np.ndarray,
    groups: np.ndarray,
    ids: Sequence[str],
    models: Sequence[Model],
    table: list[dict[str, Any]],
    files: Sequence[dict[str, Any]],
    **facts: Any,
) -> None:
    draw_dendrogram(out / "dendrogram.png", tree, groups, ids)
    trees = (model for model in models if model["row"]["model"] == "c4.5")
    draw_tree(out / "tree.png", next(m for m in trees if m["representation"] in (PHONETIC, "haar")))
    first: dict[str, str] = {}
    for row in table:
        original = first.setdefault(row["sha256"], row["id"])
        doubt = row.get("note", "unsure" if row["fit"] <= 0 and groups.any() else "")
        copy = f"duplicate of {original}" if original != row["id"] else ""
        row |= {"group": row["group"] or "", "note": "; ".join(filter(None, [doubt, copy]))}
    unsure = sum(row["note"].startswith("unsure") for row in table)
    table += [
        {"id": f["path"], "note": f"skipped: {f['reason']}", "sha256": f["sha256"]}
        for f in files
        if f["status"] == "skipped"
    ]
    render(
        out / "report.html",
        "voices.html",
        **facts,
        **{
            name: embedded("image/png", (out / f"{name}.png").read_bytes())
            for name in ("dendrogram", "tree")
        },
        skipped=sum(file["status"] == "skipped" for file in files),
        unsure=unsure,
        total=len(table),
        table=table_rows(table, lambda row: bool(row["note"]) - row.get("fit", 0)),
    )
