"""Groups and rules in plain words, on what a phonetician measures."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from earmark.methods.classifiers.rules import Condition, Rule, tightest
from earmark.methods.phonetics.profile import TERMS, Term

STANDS_OUT = 0.8  # standard deviations of the recordings, from their median
MOST_TRAITS = 2
PITCH = 0


def _amount(value: float, term: Term) -> str:
    return f"{round(value, term.digits):,.{max(term.digits, 0)}f} {term.unit}"


def describe_groups(profiles: np.ndarray, groups: np.ndarray) -> list[str]:
    """A sentence for each group: its pitch, and where it differs most from the other recordings."""
    profiles, groups = profiles[groups >= 0], groups[groups >= 0]
    usual, spread, sentences = np.median(profiles, axis=0), profiles.std(axis=0) + 1e-9, []
    for group in range(groups.max() + 1):
        own = np.median(members := profiles[groups == group], axis=0)
        gaps = (own - usual) / spread
        gaps[PITCH] = 0
        traits = [
            f"{TERMS[i].high if gaps[i] > 0 else TERMS[i].low} "
            f"({TERMS[i].name} {_amount(own[i], TERMS[i])})"
            for i in np.argsort(-np.abs(gaps), kind="stable")[:MOST_TRAITS]
            if abs(gaps[i]) >= STANDS_OUT
        ]
        sentences.append(
            f"Group {group + 1} ({len(members)} recording{'s' * (len(members) > 1)}) speaks "
            f"at a pitch of about {_amount(own[PITCH], TERMS[PITCH])}"
            + (f", with {' and '.join(traits)}." if traits else ", and stands out in nothing else.")
        )
    return sentences


def _tests(conditions: Sequence[Condition]) -> list[str]:
    """One for each measure, however often the tree asks about it."""
    limits: dict[int, dict[bool, float]] = {}
    for feature, above, threshold in tightest(conditions):
        limits.setdefault(feature, {})[above] = threshold
    return [
        f"the {TERMS[feature].name} is "
        + " and ".join(
            f"{words} {sides[above]:,.10g}"
            for above, words in ((True, "over"), (False, "at most"))
            if above in sides
        )
        + f" {TERMS[feature].unit}"
        for feature, sides in limits.items()
    ]


def rule_words(rules: Sequence[Rule], classes: Sequence[str]) -> list[str]:
    return [
        ("IF " + "\n  AND ".join(_tests(conditions)) + "\n  THEN " if conditions else "ALWAYS ")
        + f"{classes[int(np.argmax(values))]} "
        + f"(true of {max(values):.0f} of the {sum(values):.0f} such recordings)"
        for conditions, values in rules
    ]


def glossary(texts: Sequence[str]) -> list[Term]:
    """The terms that the texts use."""
    return [term for term in TERMS if any(term.name in text for text in texts)]
