"""How far a finding on voices can be trusted, in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

WEAK_CONFIDENCE = 0.75  # the mean, below which the finding warns
WEAK_FIT = 0.1  # the same for the silhouette, where there is no confidence
RULES_MARGIN = 0.25  # the share of a guess's errors that rules must mend
SHOWN_COUNTS = 3


def count_words(scores: Sequence[Sequence[Any]], form: str) -> str:
    """The best-supported counts, from pairs of a count and its score."""
    best = sorted(scores, key=lambda pair: -pair[1])[:SHOWN_COUNTS]
    return ", ".join(f"{count} ({form.format(score)})" for count, score in best if score >= 0.005)


def cautions(
    table: Mapping[str, Sequence[Any]],
    estimate: int,
    best: Mapping[str, Any],
    answers: Sequence[str],
) -> list[str]:
    """`table` holds the columns of `groups.csv`, and `answers` what the `best` rules learned."""
    kept = [group is not None for group in table["group"]]
    count, found = len(set(table["group"]) - {None}), []
    if estimate == 1:
        found.append(
            "No real grouping was found: most likely, all is one voice."
            + " The groups are there only because their number was given." * (count > 1)
        )
    if "confidence" in table:
        if (expected := np.array(table["confidence"])[kept].mean()) < WEAK_CONFIDENCE:
            found.append(
                f"The grouping is weak: only about {expected:.0%} of the recordings can be "
                "expected to be in their speaker's group."
            )
    elif count > 1 and np.mean(table["fit"]) < WEAK_FIT:
        found.append("The grouping is weak: its groups hardly differ.")
    sizes = Counter(filter(None, answers))
    guess = 100 * max(sizes.values()) / sizes.total()
    if len(sizes) > 1 and best["accuracy"] < guess + RULES_MARGIN * (100 - guess):
        found.append(
            f"The rules are little better than a guess, which is right for {guess:.0f}%: "
            "do not rely on them."
        )
    return found
