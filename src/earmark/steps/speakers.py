"""Voices in free speech: voiceprints, their hierarchy, and its cut."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.casework.voice_set import NOT_SPEECH, name_recordings
from earmark.files.audio.recordings import READ, Reader
from earmark.files.bundle import Bundle, Shards, load
from earmark.methods.speakers.grouping import Hierarchy, build_hierarchy, cut_hierarchy
from earmark.methods.speakers.voiceprint import Voiceprints, stack, take_voiceprint
from earmark.steps.ahead import done_ahead

FIELDS = ("vectors", "speech", "profiles")  # what a bundle calls those of `Voiceprints`
LEAST_CONFIDENCE, UNSURE = 0.5, "unsure"


def take_voiceprints(source: dict[str, Any], code: str, spectra: Path | None = None) -> Bundle:
    """Where `spectra` hold what this `code` would give, no file is decoded again."""
    if spectra and (fields := done_ahead(spectra, code)) is not None:
        read = load(spectra, *READ)
        return {name: read[name] for name in READ} | dict(zip(FIELDS, fields, strict=False))
    reader = Reader(**source)
    found = stack(taken) if (taken := list(map(take_voiceprint, reader))) else ()
    return reader.bundle() | dict(zip(FIELDS, found, strict=False))


def read_voiceprints(
    shards: Sequence[Path], own: Sequence[Path] = ()
) -> tuple[list[str], Voiceprints]:
    """With `own`, the vectors are those of a user's embedding."""
    table = Shards(shards)
    vectors = (Shards(own) if own else table).gather("vectors")
    return table.keys, Voiceprints(vectors, *map(table.gather, FIELDS[1:]))


def link_speakers(shards: Sequence[Path], room: int, own: Sequence[Path] = ()) -> Bundle:
    """The recordings' names, speech and profiles, and the hierarchy of those with speech."""
    keys, (vectors, speech, profiles) = read_voiceprints(shards, own)
    hierarchy = build_hierarchy(vectors[speech > 0], bool(own), room)
    facts = {"speech": speech, "profiles": profiles, "is_own": bool(own)}
    return name_recordings(keys) | facts | hierarchy._asdict()


def hierarchy_of(linked: Bundle) -> Hierarchy:
    return Hierarchy(*(linked[name] for name in Hierarchy._fields))


def cut_speakers(hierarchy: Path, groups: int | None) -> Bundle:
    """`table` holds the columns of `groups.csv`. `groups` is -1 where there is no speech."""
    linked = load(hierarchy)
    found = cut_hierarchy(hierarchy_of(linked), linked["speech"], groups, linked["is_own"])
    group, confidence, fit = (column[linked["listing"]].tolist() for column in found)
    table = {
        "id": [linked["ids"][row] for row in linked["listing"]],
        "group": [None if one < 0 else one + 1 for one in group],
        "fit": np.round(fit, 3).tolist(),
        "confidence": np.round(confidence, 3).tolist(),
        "note": [
            NOT_SPEECH if one < 0 else UNSURE if chance < LEAST_CONFIDENCE else ""
            for one, chance in zip(group, confidence, strict=True)
        ],
    }
    return {"groups": found.groups, "confidence": found.confidence, "given": groups, "table": table}
