"""The voice paper's integrity check: how a set of voiceprints differs from a saved one."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from earmark.casework.voice_model import VoiceModel
from earmark.casework.voice_set import VoiceSet

NEAR_COPY = 0.6  # of the usual distance to a nearest neighbour
COLUMNS = ("id", "finding", "was", "now", "detail")


def _is_numbered(ids: list[str]) -> bool:
    return ids == [str(number + 1) for number in range(len(ids))]


def pair_up(old: VoiceSet, new: VoiceSet) -> dict[int, int]:
    """The saved voiceprint that each new one stands for. Mere row numbers shift when a row is
    added or removed, so such sets are aligned by their content."""
    if not (_is_numbered(old.ids) and _is_numbered(new.ids)):
        place = {name: row for row, name in enumerate(old.ids)}
        return {row: place[name] for row, name in enumerate(new.ids) if name in place}
    pairs: dict[int, int] = {}
    for _, i, i_end, j, j_end in SequenceMatcher(
        None, old.hashes, new.hashes, autojunk=False
    ).get_opcodes():
        pairs |= zip(range(j, j_end), range(i, i_end), strict=False)
    return pairs


def _near_copies(model: VoiceModel, new: VoiceSet, rows: list[int], threads: int) -> list[str]:
    """For each of `rows`, the other voiceprint of the new set that it all but equals, if any."""
    distances = model.space.between([new.items[row] for row in rows], new.items, threads)
    distances[np.arange(len(rows)), rows] = np.inf
    bar = NEAR_COPY * np.median(model.neighbour_distances)
    return [new.ids[row.argmin()] if row.min() <= bar else "" for row in distances]


def differences(model: VoiceModel, new: VoiceSet, threads: int) -> Iterator[dict[str, Any]]:
    """Rows of `COLUMNS`. `was` and `now` are groups, or labels where a label was changed."""
    old, pairs = model.known, pair_up(model.known, new)

    def row(*values: Any) -> dict[str, Any]:
        return dict(zip(COLUMNS, values, strict=True))

    for lost in sorted(set(range(len(old.ids))) - set(pairs.values())):
        yield row(
            old.ids[lost],
            "missing",
            model.groups[lost],
            "",
            "in the saved set, but not in the input",
        )
    for now, was in pairs.items():
        if old.labels[was] and new.labels[now] and old.labels[was] != new.labels[now]:
            yield row(
                new.ids[now], "moved", old.labels[was], new.labels[now], "its label was changed"
            )
    altered = [
        n for n, print_ in enumerate(new.hashes) if n not in pairs or old.hashes[pairs[n]] != print_
    ]
    if not altered:
        return
    nearest = model.distances([new.items[n] for n in altered], threads).argmin(axis=1)
    for now, near, twin in zip(
        altered, nearest, _near_copies(model, new, altered, threads), strict=True
    ):
        group, before = model.groups[near], model.groups[pairs[now]] if now in pairs else ""
        finding = "added" if now not in pairs else "changed" if group == before else "moved"
        likeness = "equals" if old.hashes[near] == new.hashes[now] else "is nearest to"
        yield row(
            new.ids[now],
            finding,
            before,
            group,
            f"its content {likeness} the saved {old.ids[near]}",
        )
        if twin:
            yield row(new.ids[now], "near copy", before, group, f"of {twin}")
