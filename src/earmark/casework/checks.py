"""Other evidence on each cluster: its metadata, and whether one voice or place explains it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from earmark.casework.people import FEWEST_NOTES, Columns, Rows, groups_of, label_of
from earmark.errors import some
from earmark.methods.ties.likeness import Likeness

FIELDS = ("make", "model", "encoder", "container")
MAKERS = FIELDS[:2]  # these name the phone; the others name an app
COLUMNS = ("cluster", "field", "values", "verdict", "detail")
KNOWN_VOICE = 0.8  # the confidence at which a voice group stands for a voice
MAINLY = 2  # a gap this many times another is the main one


def _by_cluster(notes: Rows) -> dict[int, Rows]:
    found = defaultdict(list)
    for note in notes:
        if note["cluster"]:
            found[note["cluster"]].append(note)
    return dict(sorted(found.items()))


def _tally(values: Iterable[Any]) -> Counter[Any]:
    return Counter(filter(None, values))


def _clusters(numbers: Sequence[int]) -> str:
    shown = ", ".join(map(str, numbers[:5])) + ", ..." * (len(numbers) > 5)
    return f"cluster{'s' * (len(numbers) > 1)} {shown}"


def metadata_rows(notes: Rows) -> Rows:
    """For each cluster, each field that any of its files states."""
    clusters, rows = _by_cluster(notes), []
    for name in FIELDS:
        tallies = {c: _tally(note.get(name) for note in own) for c, own in clusters.items()}
        is_uniform = len({value for tally in tallies.values() for value in tally}) == 1
        for cluster, tally in ((c, tally) for c, tally in tallies.items() if tally):
            usual = tally.most_common(1)[0][0]
            others = [c for c in tallies if c != cluster and usual in tallies[c]]
            if len(tally) > 1:
                odd = [n["path"] for n in clusters[cluster] if n.get(name) not in (usual, "", None)]
                verdict = "conflicts" if name in MAKERS else "mixed"
                why = "Two phones, or a false tag" if name in MAKERS else "Two apps, or converted"
                detail = f"{why}. Unlike the most: {some(odd)}."
            elif others and is_uniform:
                verdict, detail = "says nothing", "No file states anything else."
            elif others:
                verdict, detail = "consistent", f"Also in {_clusters(others)}."
            else:
                verdict, detail = "agrees", "No other cluster has it."
            values = ", ".join(f"{value} ({count})" for value, count in tally.most_common(5))
            rows.append(dict(zip(COLUMNS, (cluster, name, values, verdict, detail), strict=True)))
    return sorted(rows, key=lambda row: row["cluster"])


def against_references(note: Mapping[str, Any], references: Rows) -> str:
    """Where an exhibit states another make or model than all references of its handset do."""
    for name in MAKERS:
        known = _tally(row.get(name) for row in references)
        if known and note.get(name) and note[name] not in known:
            return f"metadata conflicts: its {name} is {note[name]}, the handset's {min(known)}"
    return ""


def _explains(thing: str, values: Mapping[int, Counter[Any]], cluster: int) -> tuple[bool, str]:
    """Whether one voice or place could be all that sets a cluster apart, and why."""
    common = {c: {v for v, n in tally.items() if n >= FEWEST_NOTES} for c, tally in values.items()}
    own = values[cluster]
    if own.total() < FEWEST_NOTES:
        return True, f"Not known: too few of its notes have a known {thing}."
    usual, count = own.most_common(1)[0]
    if own.total() - count >= FEWEST_NOTES:
        return False, f"No: it holds {len(own)} {thing}s."
    if others := [c for c in values if c != cluster and usual in common[c]]:
        return False, f"No: its {thing} is also in {_clusters(others)}."
    return True, f"It could: it has one {thing}, which is in no other cluster."


def _speaker(note: Mapping[str, Any], labels: Columns) -> str:
    """Empty where only a doubtful voice group tells."""
    is_known = note["known_by"] != "voice" or note["voice_confidence"] >= KNOWN_VOICE
    return label_of(labels, note["path"], "speaker") or note["person"] * is_known


def _by_sound(clusters: Mapping[int, Rows], likeness: Likeness) -> dict[int, tuple[bool, str]]:
    """A place changes the pauses far more than the speech, which is made close to the phone."""
    sets = {c: [note for note in own if note["row"] >= 0] for c, own in clusters.items()}
    numbers, found = [c for c in sets if sets[c]], {}
    groups = groups_of([sets[c] for c in numbers], "row")
    speech, pauses = likeness.gaps(groups, groups)
    np.fill_diagonal(speech, np.inf)
    for a, b in enumerate(speech.argmin(axis=1) if len(numbers) > 1 else ()):
        could = bool(pauses[a, b] > MAINLY * speech[a, b])
        found[numbers[a]] = (
            could,
            f"{'It could' if could else 'No sign of it'}: from cluster {numbers[b]}, the nearest, "
            f"its pauses differ by {pauses[a, b]:.1f} dB and its speech by {speech[a, b]:.1f} dB.",
        )
    return found


def cluster_checks(notes: Rows, labels: Columns, likeness: Likeness | None) -> Rows:
    """For each of two or more clusters: could one voice alone explain it, or one place?"""
    clusters = _by_cluster(notes)
    if len(clusters) < 2:
        return []
    voices, places = {}, {}
    for cluster, own in clusters.items():
        voices[cluster] = _tally(_speaker(note, labels) for note in own)
        places[cluster] = _tally(label_of(labels, n["path"], "room", "place") for n in own)
    heard, rows = _by_sound(clusters, likeness) if likeness else {}, []
    for cluster, own in clusters.items():
        voice, place = _explains("voice", voices, cluster), _explains("place", places, cluster)
        if places[cluster].total() < FEWEST_NOTES:
            place = heard.get(cluster, place)
        row = {"cluster": cluster, "recordings": len(own), "voice": voice[1], "place": place[1]}
        rows.append(row | {"by_voice": voice[0], "by_place": place[0]})
    return rows
