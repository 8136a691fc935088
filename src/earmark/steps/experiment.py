"""Score every clustering of the experiment, and lay the scores out as the paper does."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from earmark.errors import EarmarkError
from earmark.files.bundle import load
from earmark.files.inventory import path_of
from earmark.files.tables import write_table
from earmark.methods.clustering.metrics import label_scores
from earmark.report import experiment as show


def _score(found: np.ndarray, columns: dict[str, list[str]]) -> dict[str, float]:
    scores = label_scores(columns["device"], found)
    if not scores:
        raise EarmarkError("None of the labelled files is a usable recording.")
    others = {
        f"{name}_nmi": label_scores(values, found).get("nmi", np.nan)
        for name, values in columns.items()
        if name != "device"
    }
    return {"nmi": scores["nmi"], "acc": scores["acc"], **others}


def _over_seeds(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Means, with the sample deviation of NMI and ACC; 0 for a single seed."""
    groups = runs.groupby(by, sort=False)
    spread = groups[["nmi", "acc"]].std().fillna(0).add_suffix("_sd")
    others = groups[[name for name in runs if name.endswith("_nmi")]].mean()
    return pd.concat([groups[["nmi", "acc"]].mean(), spread, others], axis=1).round(2).reset_index()


def report_experiment(
    folder: Path,
    clusterings: Sequence[Path],
    runs: Sequence[dict[str, Any]],
    labels: dict[str, Any],
    published: dict[str, Sequence[float]],
    is_demo: bool,
) -> None:
    out, rows, swept = folder / "experiment", [], list(runs[-1]["setting"])
    (out / "confusion").mkdir()
    for path, run in zip(clusterings, runs, strict=True):
        bundle = load(path, "clusters")
        columns = {
            name: [column.get(path_of(key), "") for key in bundle["keys"]]
            for name, column in labels["columns"].items()
        }
        for kernel, found in zip(run["kernels"], bundle["clusters"], strict=True):
            setting = {f"set {name}": run["setting"].get(name, "") for name in swept}
            rows.append(
                {
                    "method": run["method"],
                    "kernel": kernel,
                    **setting,
                    "seed": run["seed"],
                    **_score(found, columns),
                }
            )
        if not run["setting"] and run["seed"] == runs[0]["seed"]:
            show.draw_confusion(
                out / "confusion", run["method"], columns["device"], bundle["clusters"][0]
            )
    every, settings = pd.DataFrame(rows), [f"set {name}" for name in swept]
    is_base, is_own = (every[settings] == "").all(axis=1), every["kernel"] == "own"
    table = _over_seeds(every[is_base & is_own], ["method"])
    for column, name in enumerate(("published_nmi", "published_acc") if published else ()):
        table[name] = table["method"].map(
            {method: pair[column] for method, pair in published.items()}
        )
    kernels = _over_seeds(every[is_base], ["method", "kernel"])
    sweep = _over_seeds(every[~is_base & is_own], [*settings, "method"])
    for name, frame in (("table", table), ("kernels", kernels), ("sweep", sweep), ("runs", every)):
        frame = frame.rename(
            columns=lambda column: (
                column.removeprefix("set ").replace("seed", "first_seed")
                if column in settings
                else column
            )
        )
        write_table(out / f"{name}.csv", list(frame), frame.to_dict("records"))
    is_fusion = kernels["method"].str.startswith("fusion")
    show.draw_bars(out / "methods.png", table.assign(name=table["method"]), "All methods")
    compared = kernels[is_fusion] if is_fusion.any() else kernels
    show.draw_bars(
        out / "fusions.png",
        compared.assign(name=compared["method"] + ", " + compared["kernel"]),
        "By kernel",
    )
    heading = (
        f"{len(bundle['keys'])} recordings; percent, "
        f"mean \N{PLUS-MINUS SIGN} deviation over {every[is_base]['seed'].nunique()} seed(s)."
    )
    heading += " Synthetic voices through simulated phones." * is_demo
    heading += (
        " Published figures are the paper's own, on its corpus: they were not measured here."
        * bool(published)
    )
    text = "\n\n".join([heading, show.markdown(table), *labels["notes"]]) + "\n"
    (out / "summary.txt").write_text(text, "utf-8", "backslashreplace")
    (out / "table.tex").write_text(show.latex(table, heading), "utf-8")
    more = [
        f"\n## {title}\n\n{show.markdown(frame)}\n"
        for title, frame in (("Kernels", kernels), ("Sweep", sweep))
        if len(frame)
    ]
    (out / "table.md").write_text(
        "".join(["# Experiment\n\n", text, *more]), "utf-8", "backslashreplace"
    )
