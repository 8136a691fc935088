"""What the report of `compare` shows."""

from __future__ import annotations

import csv
import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from earmark.files.tables import guard
from earmark.report.page import render
from earmark.report.player import Player
from earmark.report.tables import MOST_ROWS, Row, file_rows, other_columns

SIDES = ("questioned", "reference")
MOST_FEATURED = 20  # pairs
NOTABLE = 1  # the log10 ratio from which the finding counts a pair for one side


@dataclass
class Pairs:
    """The closest references of each questioned file, and tallies of all pairs."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    logs: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)

    def tally(self) -> Counter[str]:
        found: Counter[str] = Counter()
        for log, count in self.logs.items():
            kind = "none" if not log else "one" if float(log) > 0 else "two"
            found["neither" if log and abs(float(log)) < NOTABLE else kind] += count
        return found


def read_pairs(table: Path, each: int) -> Pairs:
    """From comparisons.csv, which may be too long to hold. `each` pairs are kept for a file."""
    pairs = Pairs()
    with table.open(encoding="utf-8", newline="") as file:
        header = next(lines := csv.reader(file))
        score, log, note = (itemgetter(header.index(n)) for n in ("score", "log10_lr", "note"))
        for _, group in groupby(lines, itemgetter(header.index("questioned"))):
            block = list(group)
            pairs.logs.update(map(log, block))
            pairs.notes.update(filter(None, map(note, block)))
            closest = heapq.nlargest(each, block, lambda line: float(score(line) or "-inf"))
            pairs.rows += (dict(zip(header, line, strict=True)) for line in closest)
    return pairs


def write_report(
    path: Path,
    record: dict[str, Any],
    player: Player,
    roots: Sequence[Path],
    table: Path,
    files: Sequence[Row],
    metrics: Mapping[str, Any] | None,
    propositions: Sequence[str],
) -> None:
    """Each of `files` has its `side`, and each side its root. `metrics` are the calibration's."""
    listed = file_rows(files)
    used = [[r for r in listed if r["side"] == side and r["status"] == "used"] for side in SIDES]
    pairs = read_pairs(table, max(MOST_ROWS // len(used[0]), 1))
    others = other_columns(pairs.rows, (*SIDES, "score", "log10_lr", "verbal"))
    for side, root, rows in zip(SIDES, roots, used, strict=True):
        player.add_rows(root, rows)
        cells = {
            guard(r["path"]): {side: r["path"], f"{side}_sound": r["path_sound"]} for r in rows
        }
        for pair in pairs.rows:
            pair |= cells[pair[side]]
    closest = [next(group) for _, group in groupby(pairs.rows, itemgetter("questioned"))]
    for pair in closest[:MOST_FEATURED]:
        for side in SIDES:
            player.feature(pair[f"{side}_sound"])
    render(
        path,
        "compare.html",
        record=record,
        player=player,
        files=files,
        listed=listed,
        sizes=list(map(len, used)),
        pairs=pairs,
        closest=closest,
        others=others,
        metrics=metrics,
        propositions=propositions,
    )
