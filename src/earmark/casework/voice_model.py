"""A saved grouping of voices, with its best rules."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from earmark.casework.voice_set import NOT_SPEECH, VoiceSet
from earmark.errors import EarmarkError
from earmark.files.bundle import pack, unpack
from earmark.methods.classifiers.representations import represent
from earmark.methods.classifiers.rules import RuleSet
from earmark.methods.phonetics.profile import rounded
from earmark.methods.speakers.known import LEAST_CHANCE, KnownVoices
from earmark.methods.voices.space import VOICEPRINT, Space

NEIGHBOURS = 5
STRANGE = 1.1  # times the distance within which nearly every known voiceprint has a neighbour
CHUNK = 512
UNKNOWN = "unknown voice"


@dataclass
class VoiceModel:
    """`classes` is what the rules learned for each voiceprint; empty where it had no label.

    `reading` holds what it takes to read new input as the old was read.
    """

    space: Space
    known: VoiceSet
    groups: list[Any]  # from 1; empty where there is no speech
    classes: list[str]
    neighbour_distances: np.ndarray
    rules: dict[str, Any]
    reading: dict[str, Any]

    def stored(self) -> dict[str, Any]:
        names = {name: getattr(self.known, name) for name in ("ids", "hashes", "labels")}
        own = {
            name: getattr(self, name)
            for name in ("groups", "classes", "neighbour_distances", "rules")
        }
        reading = {f"reading.{name}": value for name, value in self.reading.items()}
        return {"space": vars(self.space), **names, **pack(self.known.items), **own, **reading}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> Self:
        known = VoiceSet(stored["ids"], stored["hashes"], stored["labels"], [], unpack(stored))
        reading = {
            name.removeprefix("reading."): x
            for name, x in stored.items()
            if name.startswith("reading.")
        }
        own = (stored[name] for name in ("groups", "classes", "neighbour_distances", "rules"))
        return cls(Space(**stored["space"]), known, *own, reading)  # type: ignore[call-arg]

    def distances(self, items: list[np.ndarray], threads: int) -> np.ndarray:
        """Shape (items, known voiceprints)."""
        if (channels := items[0].shape[1]) != (wanted := self.known.items[0].shape[1]):
            raise EarmarkError(
                f"The input has {channels} channel(s), but the model's series have {wanted}."
            )
        chunks = (items[start : start + CHUNK] for start in range(0, len(items), CHUNK))
        return np.vstack(
            [
                self.space.between(chunk, self.known.items, threads).astype(np.float32)
                for chunk in chunks
            ]
        )

    def _vote(self, distances: np.ndarray, answers: list[Any]) -> list[tuple[Any, float]]:
        """The nearest voiceprints vote, the nearer the more. A vote is never quite certain."""
        voters = np.flatnonzero([answer != "" for answer in answers])
        strange = STRANGE * np.quantile(self.neighbour_distances, 0.99)
        reach = min(NEIGHBOURS, int(np.median(list(Counter(answers[i] for i in voters).values()))))
        found = []
        for row in distances[:, voters]:
            votes: Counter[Any] = Counter()
            for rank, voter in enumerate(np.argsort(row, kind="stable")[:reach]):
                votes[answers[voters[voter]]] += reach - rank
            ((answer, count),) = votes.most_common(1)
            found.append(
                (answer, count / (votes.total() + 0.5)) if row.min() <= strange else ("", 0.0)
            )
        return found

    def _by_rules(self, table: np.ndarray) -> list[str]:
        rules = RuleSet.from_plain(self.rules["rules"], self.rules["additive"])
        return [self.rules["classes"][code] for code in rules.probabilities(table).argmax(axis=1)]

    def _recognise(self, new: VoiceSet, answers: list[Any]) -> list[tuple[Any, float]]:
        """The likeliest of the known voices, if it is likely enough, and its chance."""
        rows = [row for row, answer in enumerate(answers) if answer != ""]
        names, codes = np.unique([answers[row] for row in rows], return_inverse=True)
        vectors = np.concatenate([self.known.items[row] for row in rows])
        known = KnownVoices(vectors, codes, "embedding" in self.reading)
        best, chances = known.assign(np.concatenate(new.items), np.asarray(new.speech))
        pairs = zip(names[best].tolist(), chances.tolist(), strict=True)
        return [(name if chance >= LEAST_CHANCE else "", chance) for name, chance in pairs]

    def classify(self, new: VoiceSet, threads: int) -> list[dict[str, Any]]:
        """The rows of `assigned.csv`: the nearest voiceprints' answer, and the rules' beside it."""
        is_spoken = np.ones(len(new.ids), bool) if new.speech is None else new.speech > 0
        if self.space.distance == VOICEPRINT:
            table, place = rounded(np.concatenate(new.series)), partial(self._recognise, new)
        else:
            table = represent(new.series, self.rules["representation"], self.space.steps)[0]
            place = partial(self._vote, self.distances(new.items, threads))
        answers = zip(
            new.ids, place(self.classes), place(self.groups), self._by_rules(table), is_spoken,
            strict=True,
        )  # fmt: skip
        return [
            {
                "path": name,
                "cluster": answer,
                "confidence": round(chance, 3),
                "group": group,
                "by_rules": by_rules if spoken else "",
                "note": "" if answer != "" else UNKNOWN if spoken else NOT_SPEECH,
            }
            for name, (answer, chance), (group, _), by_rules, spoken in answers
        ]
