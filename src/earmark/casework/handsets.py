"""The rows of `handsets.csv`, and how well the references bear them out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from earmark.casework.calibration import Calibration
from earmark.casework.ratios import verbal
from earmark.methods.channel.spectra import Measures
from earmark.methods.ties.handsets import NONE, UNDECIDED, decide, handset_chances, try_references
from earmark.methods.ties.likeness import Likeness
from earmark.report.tables import notes

COLUMNS = ("path", "handset", "confidence", "log10_lr", "note", "answer", "likeliest", "support")
WORDS = {NONE: "none of them", UNDECIDED: "undecided"}
ADVISED_CLIPS, ADVISED_SECONDS = 10, 5
FEWEST_CLIPS = 5  # with fewer, a handset's validation says little
LEAST_FOUND = 0.8  # of a handset's references, held out
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Seized:
    """`names` are all the handsets. The arrays are of the distinct, usable references."""

    names: list[str]
    recordings: np.ndarray  # its place among the case's recordings
    rows: np.ndarray  # and in the ladder
    handsets: np.ndarray  # numbers among the `names`

    @classmethod
    def of(
        cls, names: Sequence[str], handsets: Sequence[str], stand_in: np.ndarray, first: int
    ) -> Seized:
        """`handsets` has the name for each of the case's recordings from the `first` on."""
        rows = stand_in[first:]
        codes = np.array([names.index(name) if name else -1 for name in handsets], int)
        kept = np.unique(np.c_[rows, codes], axis=0, return_index=True)[1]
        kept = kept[(rows[kept] >= 0) & (codes[kept] >= 0)]
        return cls(list(names), first + kept, rows[kept], codes[kept])

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.handsets, minlength=len(self.names))


def weigh_exhibits(likeness: Likeness | None, rows: np.ndarray, seized: Seized) -> np.ndarray:
    """`handset_chances`, and zeros for an exhibit that has no row in the ladder."""
    chances = np.zeros((len(rows), len(seized.names) + 1))
    if likeness:
        known = seized.rows, seized.handsets, len(seized.names)
        chances[rows >= 0] = handset_chances(likeness, rows[rows >= 0], *known)
    return chances


def handset_rows(chances: np.ndarray, seized: Seized, remarks: Sequence[str]) -> Rows:
    """`remarks` say why an exhibit was not compared in full."""
    answers, rows = decide(chances), []
    unheard = [name for name, size in zip(seized.names, seized.sizes, strict=True) if not size]
    for answer, row, remark in zip(answers.tolist(), chances, remarks, strict=True):
        is_weighed = bool(len(seized.rows) and row.any())
        likeliest = seized.names[row[:-1].argmax()] if is_weighed else ""
        confidence, why = float(row.max()) * is_weighed, ""
        if not len(seized.rows):
            answer, why = UNDECIDED, "no usable references" if seized.names else "no references"
        elif answer == NONE and unheard:
            answer, confidence = UNDECIDED, 0
            why = f"not the others, but {', '.join(unheard)} has no usable reference"
        elif answer == UNDECIDED and is_weighed:
            why = f"{likeliest} {row[:-1].max():.0%}, no handset {row[-1]:.0%}"
        word = WORDS.get(answer, "")
        rows.append(
            {
                "handset": "" if word else likeliest,
                "confidence": round(confidence, 3),
                "note": notes(f"{word}: {why}" if why else word, remark),
                "answer": word or "this handset",
                "likeliest": likeliest,
            }
        )
    return rows


def add_ratios(
    rows: Rows, exhibits: Measures, measures: Measures, seized: Seized, folder: Path
) -> Mapping[str, Any]:
    """Give each row its ratio against its likeliest handset. Returns the calibration's metrics."""
    calibration = Calibration.load(folder)
    for number, name in enumerate(seized.names):
        asked = np.flatnonzero([row["likeliest"] == name for row in rows])
        if len(asked):
            known = measures.take(seized.recordings[seized.handsets == number])
            logs, reasons = calibration.against_handset(exhibits.take(asked), known)
            for i, log, reason in zip(asked, logs.tolist(), reasons, strict=True):
                row = rows[i]
                against = "" if row["handset"] or np.isnan(log) else f"the ratio is for {name}"
                row |= {"log10_lr": round(log, 3), "support": verbal(log)}
                row["note"] = notes(row["note"], against, reason)
    return calibration.metrics


def _advice(row: Mapping[str, Any]) -> str:
    more = f"clips of {ADVISED_SECONDS} s or more, with pauses, in the app that made the exhibits"
    if row["clips"] < FEWEST_CLIPS:
        return (
            f"Too few. Record {ADVISED_CLIPS - row['clips']} more {more}, in two or three places."
        )
    if row["wrong"] or row["mistaken"]:
        return (
            "It can be taken for another handset. Check that each clip is in its own folder, "
            f"and record {ADVISED_CLIPS} more on both, in one quiet place."
        )
    if row["right"] < LEAST_FOUND * row["clips"]:
        return f"Its clips are unlike each other. Record {ADVISED_CLIPS} more {more}."
    return ""


def validation_rows(likeness: Likeness | None, seized: Seized) -> Rows:
    """For each handset: what its references are taken for when each is treated as an exhibit."""
    held_out = withdrawn = np.zeros(0, int)
    if likeness and len(seized.rows):
        count = len(seized.names)
        held_out, withdrawn = try_references(likeness, seized.rows, seized.handsets, count)
    rows = []
    for number, name in enumerate(seized.names):
        is_own = seized.handsets == number
        answers = held_out[is_own]
        row = {
            "handset": name,
            "clips": len(answers),
            "right": int((answers == number).sum()),
            "wrong": int(((answers >= 0) & (answers != number)).sum()),
            "missed": int((answers < 0).sum()),
            "mistaken": int((withdrawn[is_own] >= 0).sum()),
        }
        rows.append(row | {"advice": _advice(row)})
    return rows
