"""Who made each note and when, and the table of people by phone."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from earmark.casework.handsets import WORDS
from earmark.methods.ties.handsets import UNDECIDED
from earmark.methods.ties.likeness import Groups, Likeness
from earmark.methods.ties.people import join_phones, same_phone, within_handsets

COLUMNS = ("person", "cluster", "handset", "recordings", "first", "last", "phone", "known_by")
FEWEST_NOTES = 3  # distinct ones of one person in one cluster, for any finding about them
MOST_USES = 2000
UNKNOWN = "unknown"
Rows = list[dict[str, Any]]
Columns = Mapping[str, Mapping[str, str]]


def moment(time: str) -> datetime | None:
    """Of ISO 8601 text, on the clock that it was read from."""
    try:
        return datetime.fromisoformat(time).replace(tzinfo=None)
    except ValueError:
        return None


def label_of(labels: Columns, path: str, *names: str) -> str:
    return next((labels[name][path] for name in names if path in labels.get(name, {})), "")


def _mark_passed_on(notes: Rows) -> None:
    """A sound that several people sent is the first sender's; without times, no one's."""
    copies = defaultdict(list)
    for note in notes:
        if note["row"] >= 0 and note["sender"] and not note["forwarded"]:
            copies[note["row"]].append(note)
    for same in copies.values():
        if len({note["sender"] for note in same}) > 1:
            is_timed = all(note["time"] for note in same)
            first = min(same, key=lambda note: moment(note["time"]) or datetime.max)
            for note in same:
                if not is_timed or note["sender"] != first["sender"]:
                    note["forwarded"] = "copy"


def credit(notes: Rows, labels: Columns) -> list[str]:
    """Give each note its `person`, what that is `known_by`, and when it was `made`.

    A note has its row of recordings.csv, its `voice` from 1 and its `row` in the ladder. Returns
    remarks on the labels.
    """
    unread = set()
    for note in notes:
        note["sender"] = label_of(labels, note["path"], "sender") or note["sender"]
        typed = label_of(labels, note["path"], "time", "date")
        if moment(typed):
            note["time"] = typed
        elif typed:
            unread.add(typed)
    _mark_passed_on(notes)
    for note in notes:
        sender = "" if note["forwarded"] else note["sender"]
        speaker = label_of(labels, note["path"], "speaker", "person")
        voice = f"voice {note['voice']}" if note["voice"] else UNKNOWN
        note["person"] = sender or speaker or voice
        note["known_by"] = "sender" if sender else "label" if speaker else "voice"
        note["made"] = "" if note["forwarded"] else note["time"]
    if not unread:
        return []
    return [
        f"{len(unread)} time(s) in the labels were not used, such as {min(unread)!r}: "
        "day and month are only certain in the form 2024-03-31 18:05."
    ]


@dataclass(eq=False)
class Use:
    """One person's notes in one cluster, with one answer on the handset."""

    person: str
    cluster: int | str  # from 1; empty if unassigned
    handset: str
    notes: Rows = field(default_factory=list)
    phone: str = ""  # the name of the uses that are likelier than not on one phone

    @property
    def known_by(self) -> str:
        return self.notes[0]["known_by"]

    @property
    def is_named(self) -> bool:
        """Whether the person is known by more than a voice group."""
        return self.known_by != "voice"

    @property
    def distinct(self) -> Rows:
        return list({note["row"]: note for note in self.notes if note["row"] >= 0}.values())

    @property
    def place(self) -> str:
        cluster = f"cluster {self.cluster}" if self.cluster else "unassigned"
        return f"{self.handset} ({cluster})" if self.handset else cluster

    def row(self) -> dict[str, Any]:
        times = sorted((note["made"] for note in self.notes if note["made"]), key=_order)
        ends = {"first": times[0], "last": times[-1]} if times else {}
        names = {key: getattr(self, key) for key in ("person", "cluster", "handset", "phone")}
        return names | ends | {"recordings": len(self.notes), "known_by": self.known_by}


def _order(time: str) -> datetime:
    return moment(time) or datetime.max


def gather_uses(notes: Rows) -> list[Use]:
    """By person, the busiest first; each person's largest use first."""
    uses: dict[tuple[Any, ...], Use] = {}
    for note in notes:
        key = note["person"], note["cluster"], note["handset"]
        uses.setdefault(key, Use(*key)).notes.append(note)
    counts = Counter(note["person"] for note in notes)
    return sorted(
        uses.values(), key=lambda u: (-counts[u.person], u.person, -len(u.notes), u.place)
    )


def telling(uses: Sequence[Use]) -> list[Use]:
    """Those that findings may rest on: not the undecided rest of a use with a handset."""
    named = {(use.person, use.cluster) for use in uses if use.handset}

    def is_rest(use: Use) -> bool:
        undecided = sum(note["answer"] == WORDS[UNDECIDED] for note in use.notes)
        return (use.person, use.cluster) in named and 2 * undecided >= len(use.notes)

    kept = [
        use
        for use in uses
        if (use.cluster or use.handset)
        and len(use.distinct) >= FEWEST_NOTES
        and (use.is_named or use.person != UNKNOWN)
        and not is_rest(use)
    ]
    largest = set(sorted(kept, key=lambda use: -len(use.notes))[:MOST_USES])
    return [use for use in kept if use in largest]


def groups_of(sets: Sequence[Rows], key: str) -> Groups:
    """`key` is `row` for a note's place in the ladder, or `number` for that among the exhibits."""
    rows = np.array([note[key] for notes in sets for note in notes], int)
    return Groups(rows, np.repeat(np.arange(len(sets)), [len(notes) for notes in sets]))


def link_uses(uses: Sequence[Use], likeness: Likeness | None, handsets: np.ndarray) -> np.ndarray:
    """The chance of one phone for each pair of `uses`. `handsets` are each exhibit's chances."""
    if not uses or not likeness:
        return np.eye(len(uses))
    sets = [use.distinct for use in uses]
    same = same_phone(likeness, groups_of(sets, "row"), np.array([use.person for use in uses]))
    if handsets.shape[1] == 1:
        return same
    return within_handsets(same, groups_of(sets, "number").means(handsets))


def name_phones(uses: Sequence[Use], linked: Sequence[Use], same: np.ndarray) -> None:
    """Give each use its `phone`. One too small to be `linked` follows the largest like it."""
    phones, taken = join_phones(same), Counter[str]()
    for phone in dict.fromkeys(phones.tolist()):
        members = [linked[i] for i in np.flatnonzero(phones == phone).tolist()]
        clusters = sorted({int(use.cluster) for use in members if use.cluster})
        name = " or ".join(sorted({use.handset for use in members} - {""}))
        name = name or f"cluster {'+'.join(map(str, clusters))}"
        taken[name] += 1
        for use in members:
            use.phone = name if taken[name] == 1 else f"{name}, phone {taken[name]}"
    usual = {(u.cluster, u.handset): u.phone for u in sorted(linked, key=lambda u: len(u.notes))}
    for use in uses:
        alike = usual.get((use.cluster, use.handset)) or use.handset
        use.phone = use.phone or alike or (use.place if use.cluster else "")
