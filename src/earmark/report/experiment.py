"""The experiment's tables, in Markdown and LaTeX, and its figures, as PNG and PDF."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from earmark.files.text import printable
from earmark.methods.clustering.metrics import contingency
from earmark.report.figures import figure, plain

MOST_NAMES = 40
TRUETYPE = 42  # journals refuse Matplotlib's default, Type 3 fonts
LATEX = str.maketrans(
    {sign: rf"\{sign}" for sign in "#$%&_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # at the start of a row, they would be options of \\
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\N{PLUS-MINUS SIGN}": r"$\pm$",
    }
)


def _columns(frame: pd.DataFrame) -> Iterator[list[str]]:
    """Each column's title and cells, on one line each; a score stands beside its deviation."""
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
        yield [" ".join(cell.split()) for cell in (title, *cells)]


def markdown(frame: pd.DataFrame) -> str:
    columns = []
    for column in _columns(frame):
        cells = [re.sub(r"([|<>*`\[\\])", r"\\\1", cell) for cell in column]
        width = max(3, *map(len, cells))
        columns.append([cell.ljust(width) for cell in (cells[0], "-" * width, *cells[1:])])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def latex(frame: pd.DataFrame, caption: str) -> str:
    """A table to `\\input`, which needs no package."""
    rows = list(zip(*_columns(frame), strict=True))
    head, *body = (
        " & ".join(printable(cell).translate(LATEX) for cell in row) + r" \\" for row in rows
    )
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption.translate(LATEX)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
        *(r"\hline", head, r"\hline", *body, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


@contextmanager
def _png_and_pdf(path: Path, width: float, height: float) -> Iterator[Any]:
    with figure(path, width, height) as axes:
        yield axes
    # A name may hold glyphs that the font lacks.
    with (
        matplotlib.rc_context({"pdf.fonttype": TRUETYPE}),
        warnings.catch_warnings(action="ignore"),
    ):
        axes.figure.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})


def draw_bars(path: Path, frame: pd.DataFrame, title: str) -> None:
    places = np.arange(len(frame))
    with _png_and_pdf(path, 7, 0.5 * len(frame) + 1.4) as axes:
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
    with _png_and_pdf(folder / f"{re.sub(r'[^A-Za-z0-9_-]', '_', method)}.png", 7, 5.5) as axes:
        axes.figure.colorbar(
            axes.imshow(counts[:, order], cmap="Blues", aspect="auto", interpolation="none"),
            label="Recordings",
        )
        if max(counts.shape) <= MOST_NAMES:
            axes.set_yticks(range(len(counts)), list(map(plain, np.unique(truth))), fontsize=7)
            axes.set_xticks(
                range(len(order)),
                [str(n + 1) if n >= 0 else "none" for n in names[order]],
                fontsize=7,
            )
        axes.set(xlabel="Cluster", ylabel="Device", title=plain(method))
