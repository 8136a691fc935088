"""What a case shows about people and phones, in sentences, each with its chance."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.special import expit, logit

from earmark.casework.people import FEWEST_NOTES, Rows, Use, groups_of, moment
from earmark.methods.speakers.sets import same_voice
from earmark.methods.ties.people import find_change
from earmark.report.page import counted
from earmark.report.tables import SURE

COLUMNS = ("finding", "people", "clusters", "chance", "doubt", "sentence")
POSSIBLE, LIKELY = 0.1, 0.5  # nothing under the first is listed
USUAL = 1.5  # a person with this many times more notes on another phone may only borrow this one
OWN_VOICE = 0.98  # the prior chance that two sets of one sender's notes hold one voice
OTHER_ACCOUNT = 0.02  # and that two senders are one person


def _and(names: Iterable[object]) -> str:
    *others, last = map(str, dict.fromkeys(names))
    return f"{', '.join(others)} and {last}" if others else last


def _finding(kind: str, uses: Sequence[Use], chance: float, *wording: str) -> dict[str, Any]:
    """`wording` is the sentence for when it is sure, and the one for when it is not."""
    chance = round(float(chance), 3)
    return {
        "finding": kind,
        "people": "; ".join(dict.fromkeys(use.person for use in uses)),
        "clusters": " ".join(map(str, sorted({use.cluster for use in uses} - {""}))),
        "chance": chance,
        "doubt": "sure" if chance >= SURE else "likely" if chance >= LIKELY else "possible",
        "sentence": wording[chance < SURE],
    }


def _at_prior(chances: np.ndarray, prior: float) -> np.ndarray:
    """Of chances at even prior odds."""
    return expit(logit(chances) + logit(prior))


def _voices(sets: Sequence[Rows], voiceprints: np.ndarray) -> np.ndarray:
    rows, codes = groups_of(sets, "number")
    return same_voice(voiceprints[rows], codes)


def _size(uses: Iterable[Use]) -> str:
    return counted(sum(len(use.notes) for use in uses), "note")


@dataclass
class Ties:
    """The `uses` of phones, and for each pair the chances of one phone and of one person."""

    uses: Sequence[Use]
    phone: np.ndarray
    person: np.ndarray

    @classmethod
    def of(cls, uses: Sequence[Use], phone: np.ndarray, voiceprints: np.ndarray) -> Ties:
        """Two senders are two people, as are two labels. One name is one person, unless the voices
        clearly differ. For all other pairs the voices decide."""
        voice = _voices([use.distinct for use in uses], voiceprints)
        names, kinds = np.array([(use.person, use.known_by) for use in uses]).T
        is_one, is_named = names[:, None] == names, np.array([use.is_named for use in uses])
        named = np.where(is_one, _at_prior(voice, OWN_VOICE), 0)
        is_alike = is_named[:, None] & (is_one | (kinds[:, None] == kinds))
        return cls(uses, phone, np.where(is_alike, named, voice))

    def by_person(self) -> list[list[int]]:
        found = defaultdict(list)
        for number, use in enumerate(self.uses):
            found[use.person].append(number)
        return list(found.values())

    def by_phone(self, own: Sequence[int]) -> list[list[int]]:
        found = defaultdict(list)
        for number in own:
            found[self.uses[number].phone].append(number)
        return list(found.values())

    def apart(self, one: int, other: int) -> float:
        """The chance that two uses are one person's, on two phones."""
        return float((1 - self.phone[one, other]) * self.person[one, other])


def _several_phones(ties: Ties) -> Iterator[dict[str, Any]]:
    for own in (own for own in ties.by_person() if len(own) > 1):
        main, name = own[0], ties.uses[own[0]].person
        phones = ties.by_phone(own)
        phones = phones if len(phones) > 1 else [[number] for number in own]
        other = max((phone[0] for phone in phones[1:]), key=lambda one: ties.apart(main, one))
        parts = [[ties.uses[number] for number in phone] for phone in phones]
        listed = _and(f"{_size(part)} on {' or '.join(u.place for u in part)}" for part in parts)
        many = "two phones" if len(phones) == 2 else "two or more phones"
        uses, chance = [ties.uses[number] for number in own], ties.apart(main, other)
        why = "Another place, app or headset could also part them."
        if ties.person[main, other] < SURE:
            why = "The voices may not be one person's."
        sure, unsure = f"{name} uses {many}: {listed}.", f"{name} may use {many}: {listed}. {why}"
        yield _finding("two phones", uses, chance, sure, unsure)
        for number in own[1:]:
            if ties.uses[number].is_named and ties.person[main, number] < LIKELY:
                pair = [ties.uses[main], ties.uses[number]]
                what = (
                    f"another voice than those on {pair[0].place}: forwarded, or by someone else."
                )
                whose = f"{name}'s {_size(pair[1:])} on {pair[1].place}"
                wording = f"{whose} hold {what}", f"{whose} may hold {what}"
                yield _finding("two voices", pair, 1 - ties.person[main, number], *wording)


def _times(uses: Iterable[Use]) -> list[datetime]:
    return sorted(filter(None, (moment(note["made"]) for use in uses for note in use.distinct)))


def _changes(ties: Ties) -> Iterator[dict[str, Any]]:
    for own in ties.by_person():
        timed = [(_times(ties.uses[n] for n in phone), phone[0]) for phone in ties.by_phone(own)]
        timed = [one for one in timed if len(one[0]) >= FEWEST_NOTES]
        timed.sort(key=lambda one: one[0][len(one[0]) // 2])
        for (before, old), (after, new) in pairwise(timed):
            # Among notes of one time the new phone's come first, so that a tie shows no change.
            order = sorted([(time, 1) for time in before] + [(time, 0) for time in after])
            count, chance = find_change(np.array([not is_old for _, is_old in order]))
            first, second = (time for time, _ in order[count - 1 : count + 1])
            pair = [ties.uses[old], ties.uses[new]]
            form = "%Y-%m-%d %H:%M" if first.date() == second.date() else "%Y-%m-%d"
            what = (
                f"changed from {pair[0].place} to {pair[1].place} "
                f"between {first:{form}} and {second:{form}}."
            )
            wording = f"{pair[0].person} {what}", f"{pair[0].person} may have {what}"
            yield _finding("changed", pair, chance * ties.apart(old, new), *wording)


def _sharing(ties: Ties, members: Sequence[int], chance: float) -> dict[str, Any]:
    uses = [ties.uses[n] for n in sorted(members)]
    most = {use.person: len(use.notes) for use in reversed(ties.uses)}
    owners = [use.person for use in uses if len(use.notes) == most[use.person]]
    seldom = (use.person for use in uses if USUAL * len(use.notes) <= most[use.person])
    guests = [person for person in seldom if person not in owners]
    people = _and(use.person for use in uses)
    places = defaultdict(list)
    for use in uses:
        places[use.place].append(f"{_size([use])} of {use.person}")
    what = "one phone: " + "; ".join(f"{place} has {_and(who)}" for place, who in places.items())
    if is_borrowed := bool(owners and guests):
        what += f". It is the usual phone of {_and(owners)}, so {_and(guests)} may have borrowed it"
    wording = f"{people} share {what}.", f"{people} may share {what}."
    return _finding("borrowed phone" if is_borrowed else "shared phone", uses, chance, *wording)


def _shared_phones(ties: Ties) -> Iterator[dict[str, Any]]:
    """One sentence for all who surely share a phone, and one for each weaker tie between those."""
    names = np.array([use.person for use in ties.uses])
    chances = np.triu(ties.phone * (1 - ties.person) * (names[:, None] != names))
    pairs = sorted(np.argwhere(chances >= POSSIBLE).tolist(), key=lambda p: -chances[*p])
    phones, weakest = DisjointSet(range(len(names))), np.ones(len(names))
    for a, b in pairs:
        if chances[a, b] >= SURE and phones.merge(a, b):
            weakest[a] = chances[a, b]
    for members in map(list, phones.subsets()):
        if len(members) > 1:
            yield _sharing(ties, members, weakest[members].min())
    told = set()
    for a, b in pairs:
        if not phones.connected(a, b) and (tie := frozenset((phones[a], phones[b]))) not in told:
            told.add(tie)
            yield _sharing(ties, [a, b], chances[a, b])
            if chances[a, b] >= LIKELY:
                phones.merge(a, b)


def _one_voice(ties: Ties, voiceprints: np.ndarray) -> Iterator[dict[str, Any]]:
    people = [[ties.uses[n] for n in own] for own in ties.by_person()]
    people = [own for own in people if own[0].known_by == "sender"]
    if people:
        sets = [[note for use in own for note in use.distinct] for own in people]
        chances = np.triu(_at_prior(_voices(sets, voiceprints), OTHER_ACCOUNT), 1)
        for a, b in np.argwhere(chances >= POSSIBLE):
            who = f"The senders {people[a][0].person} and {people[b][0].person}"
            wording = f"{who} have one voice.", f"{who} may have one voice."
            yield _finding("one voice", people[a] + people[b], chances[a, b], *wording)


def find(uses: Sequence[Use], same_phone: np.ndarray, voiceprints: np.ndarray) -> Rows:
    """Rows of `COLUMNS`, the likeliest first. `voiceprints` has a vector for each exhibit."""
    if not uses:
        return []
    ties = Ties.of(uses, same_phone, voiceprints)
    rows = [*_several_phones(ties), *_changes(ties), *_shared_phones(ties)]
    rows += _one_voice(ties, voiceprints)
    return sorted((row for row in rows if row["chance"] >= POSSIBLE), key=lambda r: -r["chance"])
