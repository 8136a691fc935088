"""A decision tree as an outline: each test has a line to itself, so that nothing covers another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.methods.classifiers.rules import Rule
from earmark.report.colours import GREY
from earmark.report.figures import figure, plain

DEPTH = 6  # of a tree with more leaves than that many levels can hold
LINE_INCHES, INDENT_INCHES, LETTER_INCHES = 0.22, 0.25, 0.075


class Line(NamedTuple):
    level: int
    test: str
    outcome: str  # empty if more tests follow


def outline(leaves: Sequence[Rule], features: Sequence[str], classes: Sequence[str]) -> list[Line]:
    deepest = DEPTH if len(leaves) > 2**DEPTH else len(leaves)

    def outcome(rules: Sequence[Rule]) -> str:
        counts = rules[0].values
        best = f"{classes[int(np.argmax(counts))]} ({max(counts):.0f} of {sum(counts):.0f})"
        return best if len(rules) == 1 else f"{len(rules)} more leaves, in rules.txt"

    def branches(rules: Sequence[Rule], level: int) -> Iterator[Line]:
        for test in sorted({rule.conditions[level] for rule in rules}):
            below = [rule for rule in rules if rule.conditions[level] == test]
            ends = len(below) == 1 or level + 1 == deepest
            yield Line(level, test.words(features).replace("<=", "≤"), outcome(below) * ends)
            if not ends:
                yield from branches(below, level + 1)

    return list(branches(leaves, 0)) if len(leaves) > 1 else [Line(0, "always", outcome(leaves))]


def draw_tree(path: Path, lines: Sequence[Line], title: str) -> None:
    texts = [plain(f"{test} → {outcome}" if outcome else test, 160) for _, test, outcome in lines]
    width = max(
        INDENT_INCHES * (line.level + 2) + LETTER_INCHES * len(text)
        for line, text in zip([*lines, lines[0]], [*texts, title], strict=True)
    )
    with figure(path, width, LINE_INCHES * (len(lines) + 2.5), has_axes=False) as axes:
        parents = {-1: -1}  # the latest line of each level
        for row, (line, text) in enumerate(zip(lines, texts, strict=True)):
            left, parents[line.level] = INDENT_INCHES * line.level, row
            corner = (
                [left, left, left + INDENT_INCHES / 2],
                [parents[line.level - 1] + 0.5, row, row],
            )
            axes.plot(*corner, color=GREY, linewidth=1)
            shade = "#005c90" if line.outcome else "black"
            axes.text(left + 0.7 * INDENT_INCHES, row, text, va="center", fontsize=9, color=shade)
        axes.set(xlim=(-0.1, width - 0.1), ylim=(len(lines), -2.5))
        axes.text(0, -1.3, title, va="center", fontsize=10)
