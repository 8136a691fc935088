"""Cross-validate each classifier on each representation, then fit it to everything."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.errors import EarmarkError
from earmark.files.bundle import Bundle, load, unpack
from earmark.methods.classifiers.base import RuleClassifier
from earmark.methods.classifiers.c45 import C45Classifier
from earmark.methods.classifiers.evaluation import cross_validate
from earmark.methods.classifiers.representations import REPRESENTATIONS, represent
from earmark.methods.classifiers.ripper import RipperClassifier
from earmark.methods.classifiers.scorecard import ScorecardClassifier


def _group_names(groups: np.ndarray, names: dict[str, str]) -> list[str]:
    numbers = [str(group + 1) for group in range(groups.max() + 1)]
    if unknown := sorted(set(names) - set(numbers)):
        raise EarmarkError(
            f"classifiers.names names group {unknown[0]}, but the groups are 1 to {len(numbers)}."
        )
    return [names.get(number) or number for number in numbers]


def learn_rules(
    series: Path,
    folds: int,
    max_rules: int,
    seed: int,
    threads: int,
    cut: Path | None = None,
    names: dict[str, str] | None = None,
    labels: dict[str, str] | None = None,
) -> Bundle:
    """The rules learn the groups of `cut`, under their `names`; or else the `labels`."""
    bundle = load(series)
    if cut:
        groups = load(cut, "groups")["groups"]
        target, answers = (
            "names" if names else "groups",
            np.array(_group_names(groups, names or {}))[groups].tolist(),
        )
    else:
        target, answers = "labels", [(labels or {}).get(name, "") for name in bundle["names"]]
    known = [one for one, answer in zip(unpack(bundle), answers, strict=True) if answer]
    if len(known) < 2:
        raise EarmarkError("Rules need at least two usable voiceprints with a label.")
    classes, codes = np.unique([answer for answer in answers if answer], return_inverse=True)
    tables = {name: represent(known, name, bundle["steps"]) for name in REPRESENTATIONS}

    def learn(task: tuple[str, RuleClassifier, str]) -> dict[str, Any]:
        name, model, representation = task
        table, features = tables[representation]
        scores, rules = (
            cross_validate(model.learn, table, codes, folds, seed),
            model.fit(table, codes).rules_,
        )
        row = {
            "model": name,
            "representation": representation,
            "target": target,
            **scores,
            "rules": len(rules.rules),
        }
        return {
            "row": row,
            **vars(rules),
            "representation": representation,
            "features": features,
            "classes": classes.tolist(),
        }

    tasks: list[tuple[str, RuleClassifier, str]] = [
        ("scorecard", ScorecardClassifier(max_rules), "shape")
    ]
    tasks += [("c4.5", C45Classifier(), name) for name in tables]
    tasks += [("ripper", RipperClassifier(random_state=seed), name) for name in tables]
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        return {"answers": answers, "models": list(pool.map(learn, tasks))}
