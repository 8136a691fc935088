"""What the devices report shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earmark.methods.channel.method import Corpus
from earmark.methods.channel.metric import residuals
from earmark.methods.channel.spectra import MeasureTable
from earmark.methods.clustering.methods import CHANNEL
from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.sampling import evenly
from earmark.report import pictures
from earmark.report.confounds import confounds
from earmark.report.count import CountDoubt
from earmark.report.page import render
from earmark.report.player import Player
from earmark.report.tables import SURE, doubt, table_rows, unused_rows

MOST_DOTS, DOUBTFUL_DOTS = 3000, 200
MOST_CARDS, MOST_CURVES = 100, 3000  # clusters, and recordings in the signature of each
MOST_FEATURED = 120
Rows = list[dict[str, Any]]


@dataclass
class Finding:
    """`rows` to `measures` have an entry for each recording. `count` is the method's `Placement`,
    with the count that was `given` and its own `estimate`."""

    method: str
    is_demo: bool
    rows: list[dict[str, Any]]
    spans: np.ndarray
    clusters: np.ndarray
    confidence: np.ndarray
    measures: MeasureTable
    corpus: Corpus
    count: dict[str, Any]
    links: Rows
    files: list[dict[str, Any]]
    labels: dict[str, Any] | None
    scores: dict[str, float]
    record: dict[str, Any]


class Views(NamedTuple):
    """The map and the matrix, if there are clusters; and each recording's misfit."""

    misfits: np.ndarray
    dots: Sequence[tuple[int, int, int, int]] = ()  # place, cluster and the recording's number
    centres: Sequence[tuple[int, int, int]] = ()
    matrix: str = ""
    blocks: Sequence[dict[str, Any]] = ()

    @classmethod
    def of(cls, corpus: Corpus, clusters: np.ndarray, confidence: np.ndarray) -> Views:
        clusters = clusters[corpus.rows]
        if (clusters < 0).all():
            return cls(np.zeros(len(confidence)))
        names, codes = np.unique(clusters, return_inverse=True)
        view = corpus.view(codes).astype(float)
        misfits = (residuals(view, codes) ** 2).sum(axis=1)
        order = np.lexsort((misfits, clusters, clusters < 0))
        places, anchors = (x.round().astype(int) for x in pictures.map_places(view, codes))
        firsts = np.unique(clusters[order], return_index=True)[1]  # no sample misses a cluster
        shown = order[np.union1d(evenly(len(order), pictures.MATRIX_SIDE), firsts)]
        directions = unit_rows(view[shown])
        dots = np.union1d(
            order[np.union1d(evenly(len(order), MOST_DOTS), firsts)],
            np.argsort(confidence[corpus.rows])[:DOUBTFUL_DOTS],
        )
        return cls(
            np.append(misfits, np.inf)[corpus.stand_in],
            [(*places[i], clusters[i], corpus.rows[i]) for i in dots],
            [(*anchors[i], name) for i, name in enumerate(names) if name >= 0],
            pictures.matrix_image(directions @ directions.T),
            pictures.matrix_blocks(clusters[shown]),
        )


def _signatures(finding: Finding, members: list[np.ndarray]) -> Rows:
    """Of each cluster, against the mean of the clusters."""
    drawn = [rows[evenly(len(rows), MOST_CURVES)] for rows in members]
    curves = finding.measures.take(np.concatenate(drawn)).apply(lambda x: x.spectra.mean(axis=1))
    curves -= curves.mean(axis=1, keepdims=True)
    each = np.split(curves, np.cumsum([*map(len, drawn)])[:-1])
    usual = np.mean([np.median(x, axis=0) for x in each], axis=0) if each[1:] else 0
    return [pictures.signature(x - usual) for x in each]


def _cards(finding: Finding, rows: Rows, misfits: np.ndarray) -> Rows:
    """Each cluster's signature, and its two most typical and two most doubtful members."""
    names = np.unique(finding.clusters[finding.clusters >= 0])[:MOST_CARDS]
    groups = [np.flatnonzero(finding.clusters == name) for name in names]
    signatures = _signatures(finding, groups) if groups else []
    is_original = np.isin(np.arange(len(rows)), finding.corpus.rows)
    cards = []
    for name, members, signature in zip(names, groups, signatures, strict=True):
        distinct = members[is_original[members]]
        typical = distinct[np.argsort(misfits[distinct])[:2]].tolist()
        doubtful = distinct[np.lexsort((-misfits[distinct], finding.confidence[distinct]))].tolist()
        chosen = [("Typical", i) for i in typical]
        chosen += [("Most doubtful", i) for i in doubtful if i not in typical][:2]
        card: dict[str, Any] = {
            "cluster": int(name),
            "size": len(members),
            "sure": int((finding.confidence[members] >= SURE).sum()),
        }
        card["members"] = [rows[i] | {"role": role} for role, i in chosen]
        cards.append(card | signature)
    return cards


def _feature(cards: Rows, player: Player) -> None:
    """Excerpts of every cluster's first typical member, then its first doubtful, and so on."""
    members = [m for rank in (0, 2, 1, 3) for card in cards for m in card["members"][rank:][:1]]
    for member in members[:MOST_FEATURED]:
        player.feature(member["path_sound"])


def _recordings(finding: Finding) -> Rows:
    """The finding's rows with their files' facts, and a note on anything unusual."""
    facts, corpus = {row["path"]: row for row in finding.files}, finding.corpus
    rows = []
    for number, row in enumerate(finding.rows):
        fact, notes = facts[row["path"]], [facts[row["path"]]["reason"]]
        is_evidence = corpus.stand_in[number] >= 0
        twin = corpus.rows[corpus.stand_in[number]] if is_evidence else number
        notes.append(corpus.notes[number])
        if fact["copy_of"]:
            notes.append(f"duplicate of {fact['copy_of']}")
        elif facts[finding.rows[twin]["path"]]["sha256"] != fact["sha256"]:
            notes.append(f"sounds the same as {finding.rows[twin]['path']}")
        if row["cluster"] == "" and is_evidence:
            notes.append("fits no cluster well enough")
        word = doubt(row["cluster"] != "", row["confidence"])
        rows.append(fact | row | {"note": "; ".join(filter(None, notes)), "doubt": word})
    return rows


def write_report(path: Path, finding: Finding, views: Views, root: Path, player: Player) -> None:
    rows, clusters = _recordings(finding), finding.clusters
    player.add_rows(root, sorted(rows, key=lambda row: row["confidence"]))
    cards = _cards(finding, rows, views.misfits)
    _feature(cards, player)
    table = [*rows, *unused_rows(finding.files)]
    table.sort(key=lambda row: (row["path"], row.get("segment", 0)))
    labels = (finding.labels or {}).get("columns", {})
    others = {name: column for name, column in labels.items() if name != "device"}
    paths = [row["path"] for row in rows]
    found = len(set(clusters.tolist()) - {-1})
    unity = finding.count["unity"] if finding.method == CHANNEL else []
    render(
        path,
        "devices.html",
        **vars(finding),
        **views._asdict() | {"dots": [(*dot, rows[number]) for *dot, number in views.dots]},
        player=player,
        total=len(table),
        found=found,
        doubt=CountDoubt(found, finding.count["count_chances"], finding.links, unity),
        unassigned=int((clusters < 0).sum()),
        sure=sum(row["doubt"] == "sure" for row in rows),
        duplicates=int((finding.corpus.stand_in >= 0).sum()) - len(finding.corpus.rows),
        cards=cards,
        checks=confounds(paths, clusters, finding.files, others, ("speaker", "room")),
        table=table_rows(table, lambda row: bool(row["note"]) - row.get("confidence", 0)),
    )
