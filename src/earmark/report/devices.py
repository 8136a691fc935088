"""What the devices report shows."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from earmark.methods.channel.method import Corpus
from earmark.methods.channel.metric import residuals
from earmark.methods.channel.spectra import Measures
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
MOST_CARDS = 100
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
    measures: Measures
    corpus: Corpus
    count: dict[str, Any]
    links: Rows
    files: list[dict[str, Any]]
    labels: dict[str, Any] | None
    scores: dict[str, float]
    record: dict[str, Any]


def _views(finding: Finding, rows: Rows) -> tuple[dict[str, Any], np.ndarray]:
    """The map and the matrix; and each recording's misfit."""
    corpus, clusters = finding.corpus, finding.clusters[finding.corpus.rows]
    if (clusters < 0).all():
        return {}, np.zeros(len(finding.rows))
    names, codes = np.unique(clusters, return_inverse=True)
    view = corpus.view(codes).astype(float)
    misfits = (residuals(view, codes) ** 2).sum(axis=1)
    order = np.lexsort((misfits, clusters, clusters < 0))
    places, anchors = pictures.map_places(view, codes)
    firsts = np.unique(clusters[order], return_index=True)[1]  # so that no sample misses a cluster
    shown = order[np.union1d(evenly(len(order), pictures.MATRIX_SIDE), firsts)]
    directions = unit_rows(view[shown])
    dots = np.union1d(
        order[np.union1d(evenly(len(order), MOST_DOTS), firsts)],
        np.argsort(finding.confidence[corpus.rows])[:DOUBTFUL_DOTS],
    )
    views = {
        "dots": [(*places[i].round().astype(int), clusters[i], rows[corpus.rows[i]]) for i in dots],
        "centres": [
            (*anchors[i].round().astype(int), name) for i, name in enumerate(names) if name >= 0
        ],
        "matrix": pictures.matrix_image(directions @ directions.T),
        "blocks": pictures.matrix_blocks(clusters[shown]),
    }
    return views, np.append(misfits, np.inf)[corpus.stand_in]


def _cards(finding: Finding, rows: Rows, misfits: np.ndarray) -> Rows:
    """Each cluster's signature, and its two most typical and two most doubtful members."""
    curves = finding.measures.spectra.mean(axis=1)
    curves -= curves.mean(axis=1, keepdims=True)
    names = np.unique(finding.clusters[finding.clusters >= 0])[:MOST_CARDS]
    medians = [np.median(curves[finding.clusters == name], axis=0) for name in names]
    curves -= np.mean(medians, axis=0) if len(names) > 1 else 0
    is_original = np.isin(np.arange(len(curves)), finding.corpus.rows)
    cards = []
    for name in names:
        members = np.flatnonzero(finding.clusters == name)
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
        cards.append(card | pictures.signature(curves[members]))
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


def write_report(path: Path, finding: Finding, root: Path, player: Player) -> None:
    rows, clusters = _recordings(finding), finding.clusters
    player.add_rows(root, sorted(rows, key=lambda row: row["confidence"]))
    views, misfits = _views(finding, rows)
    cards = _cards(finding, rows, misfits)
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
        **views,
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
