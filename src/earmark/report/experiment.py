"""The experiment's Markdown tables and figures."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from earmark.methods.clustering.metrics import contingency
from earmark.report.figures import figure, plain

MOST_NAMES = 40


def markdown(frame: pd.DataFrame) -> str:
    """Each score beside its deviation."""
    columns = []
    for name in (name for name in frame if not name.endswith("_sd")):
        cells = [
            "" if pd.isna(x) else f"{x:.2f}" if isinstance(x, float) else x for x in frame[name]
        ]
        if f"{name}_sd" in frame:
            cells = [
                f"{x} \N{PLUS-MINUS SIGN} {sd:.2f}"
                for x, sd in zip(cells, frame[f"{name}_sd"], strict=True)
            ]
        title = re.sub(r"\b(nmi|acc)\b", lambda word: word[0].upper(), name.replace("_", " "))
        cells = [
            re.sub(r"([|<>*`\[\\])", r"\\\1", " ".join(cell.split())) for cell in (title, *cells)
        ]
        width = max(3, *map(len, cells))
        columns.append([cell.ljust(width) for cell in (cells[0], "-" * width, *cells[1:])])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def draw_bars(path: Path, frame: pd.DataFrame, title: str) -> None:
    places = np.arange(len(frame))
    with figure(path, 7, 0.5 * len(frame) + 1.4) as axes:
        for shift, score in ((-0.2, "nmi"), (0.2, "acc")):
            bars = axes.barh(
                places + shift, frame[score], 0.4, xerr=frame[f"{score}_sd"], label=score.upper()
            )
            axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
        axes.set(
            yticks=places,
            yticklabels=list(map(plain, frame["name"])),
            xlim=(0, 110),
            xlabel="Percent",
            title=title,
        )
        axes.invert_yaxis()
        axes.figure.legend(loc="outside upper right", ncols=2)


def draw_confusion(folder: Path, method: str, labels: Sequence[str], clusters: np.ndarray) -> None:
    """Devices against clusters, with each device's own cluster on the diagonal."""
    known = np.array([bool(label) for label in labels])
    truth, found = np.array(labels)[known], clusters[known]
    counts, names = contingency(truth, found), np.unique(found)
    matched = linear_sum_assignment(counts * (names >= 0), maximize=True)[1].tolist()
    order = matched + [column for column in range(len(names)) if column not in matched]
    with figure(folder / f"{re.sub(r'[^A-Za-z0-9_-]', '_', method)}.png", 7, 5.5) as axes:
        axes.figure.colorbar(
            axes.imshow(counts[:, order], cmap="Blues", aspect="auto"), label="Recordings"
        )
        if max(counts.shape) <= MOST_NAMES:
            axes.set_yticks(range(len(counts)), list(map(plain, np.unique(truth))), fontsize=7)
            axes.set_xticks(
                range(len(order)),
                [str(n + 1) if n >= 0 else "none" for n in names[order]],
                fontsize=7,
            )
        axes.set(xlabel="Cluster", ylabel="Device", title=plain(method))
