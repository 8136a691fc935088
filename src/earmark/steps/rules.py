"""Cross-validate each classifier on each representation, then fit it to everything."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.errors import EarmarkError
from earmark.files.bundle import Bundle, evenly, load, unpack
from earmark.methods.classifiers.evaluation import Learner, cross_validate
from earmark.methods.classifiers.tree import grow_tree
from earmark.methods.phonetics.profile import PHONETIC, TERMS, rounded

RULES_PER_CLASS = 1.5
MOST_CASES = 2000  # that the phonetic rules learn from; a short tree gains nothing from more


class Target(NamedTuple):
    """What the rules learn: `groups`, `names` or `labels`, and each voiceprint's answer."""

    kind: str
    answers: list[str]  # empty where there is none

    def rows(self) -> np.ndarray:
        if len(rows := np.flatnonzero([answer != "" for answer in self.answers])) < 2:
            raise EarmarkError("Rules need at least two usable voiceprints with a label.")
        return rows


def warm_up() -> None:
    """Load the compiled scan."""
    grow_tree(np.arange(8.0)[:, None], np.arange(8) // 4, 2)


def _target(
    bundle: Bundle,
    cut: Path | None = None,
    names: dict[str, str] | None = None,
    labels: dict[str, str] | None = None,
) -> Target:
    """The groups of `cut`, under their `names`; or else the `labels`."""
    if not cut:
        return Target("labels", [(labels or {}).get(name, "") for name in bundle["names"]])
    table, names = load(cut, "table")["table"], names or {}
    group_of = {
        id_: str(group or "") for id_, group in zip(table["id"], table["group"], strict=True)
    }
    numbers = set(group_of.values()) - {""}
    if unknown := sorted(set(names) - numbers):
        raise EarmarkError(
            f"classifiers.names names group {unknown[0]}, but the groups are 1 to {len(numbers)}."
        )
    answers = [names.get(group_of[id_]) or group_of[id_] for id_ in bundle["ids"]]
    return Target("names" if names else "groups", answers)


def _learn(
    target: Target,
    folds: int,
    seed: int,
    name: str,
    learner: Learner,
    representation: str,
    table: np.ndarray,
    features: Sequence[str],
) -> dict[str, Any]:
    """`table` has a row for each of the target's answers."""
    classes, codes = np.unique(target.answers, return_inverse=True)
    scores, rules = (
        cross_validate(learner, table, codes, folds, seed),
        learner(table, codes, len(classes)),
    )
    row = {"model": name, "representation": representation, "target": target.kind, **scores}
    return {
        "row": row | {"rules": len(rules.rules)},
        **vars(rules),
        "representation": representation,
        "features": features,
        "classes": classes.tolist(),
    }


def learn_phonetic_rules(hierarchy: Path, folds: int, seed: int, **wanted: Any) -> Bundle:
    """One short tree on the phonetic measures."""
    bundle = load(hierarchy, "speech", "profiles")
    kind, given = _target(bundle, **wanted)
    answers = np.where(bundle["speech"] > 0, given, "")
    rows = Target(kind, answers.tolist()).rows()
    rows = rows[evenly(len(rows), MOST_CASES)]
    sizes = np.unique(answers[rows], return_counts=True)[1]
    model = _learn(
        Target(kind, answers[rows].tolist()),
        folds,
        seed,
        "c4.5",
        partial(grow_tree, max_leaves=int(RULES_PER_CLASS * len(sizes))),
        PHONETIC,
        rounded(bundle["profiles"][rows]),
        [f"{term.name} ({term.unit})" for term in TERMS],
    )
    return {"answers": answers.tolist(), "models": [model]}


def learn_rules(
    series: Path, folds: int, max_rules: int, seed: int, threads: int, **wanted: Any
) -> Bundle:
    """The paper's classifiers, and the scorecard, on the series."""
    # These import scikit-learn, which takes longer than the phonetic rules do in all.
    from earmark.methods.classifiers.representations import REPRESENTATIONS, represent
    from earmark.methods.classifiers.ripper import RipperClassifier
    from earmark.methods.classifiers.scorecard import ScorecardClassifier

    bundle = load(series)
    target, all_series = _target(bundle, **wanted), unpack(bundle)
    known = [all_series[row] for row in target.rows()]
    tables = {name: represent(known, name, bundle["steps"]) for name in REPRESENTATIONS}
    tasks: list[tuple[str, Learner, str]] = [
        ("scorecard", ScorecardClassifier(max_rules).learn, "shape")
    ]
    tasks += [("c4.5", grow_tree, name) for name in tables]
    tasks += [("ripper", RipperClassifier(random_state=seed).learn, name) for name in tables]
    answered = target._replace(answers=list(filter(None, target.answers)))

    def learn(task: tuple[str, Learner, str]) -> dict[str, Any]:
        return _learn(answered, folds, seed, *task, *tables[task[2]])

    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        models = list(pool.map(learn, tasks))
    return {"answers": target.answers, "models": models}
