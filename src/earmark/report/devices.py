"""What the devices report shows."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from earmark.files.bundle import evenly
from earmark.methods.channel.method import Corpus, is_thin
from earmark.methods.channel.spectra import Measures
from earmark.methods.clustering.spectral import unit_rows
from earmark.report import pictures
from earmark.report.clips import excerpt
from earmark.report.confounds import confounds
from earmark.report.page import render, table_rows

SURE = 0.9
MOST_DOTS = 3000
MOST_CARDS = 100


@dataclass
class Finding:
    """`rows` to `measures` have an entry for each recording. `count` holds `given`, `estimate`
    and the `counts` of the search's rounds."""

    method: str
    is_demo: bool
    rows: list[dict[str, Any]]
    spans: np.ndarray
    clusters: np.ndarray
    confidence: np.ndarray
    measures: Measures
    corpus: Corpus
    count: dict[str, Any]
    files: list[dict[str, Any]]
    labels: dict[str, Any] | None
    scores: dict[str, float]
    record: dict[str, Any]


def _views(finding: Finding) -> tuple[dict[str, Any], np.ndarray]:
    """The map and the matrix; and each recording's misfit."""
    corpus, clusters = finding.corpus, finding.clusters[finding.corpus.rows]
    if (clusters < 0).all():
        return {}, np.zeros(len(finding.rows))
    names, codes = np.unique(clusters, return_inverse=True)
    fit = corpus.cloud.fit(codes)
    view, order = fit.phone_view().astype(float), np.lexsort((fit.misfits, clusters, clusters < 0))
    places, anchors = pictures.map_places(view, codes)
    shown = order[evenly(len(order), pictures.MATRIX_SIDE)]
    directions = unit_rows(view[shown])
    dots = np.union1d(
        order[evenly(len(order), MOST_DOTS)], np.argsort(finding.confidence[corpus.rows])[:200]
    )
    views = {
        "dots": [
            (*places[i].round().astype(int), clusters[i], finding.rows[corpus.rows[i]])
            for i in dots
        ],
        "centres": [
            (*anchors[i].round().astype(int), name) for i, name in enumerate(names) if name >= 0
        ],
        "matrix": pictures.matrix_image(directions @ directions.T, clusters[shown]),
    }
    return views, np.append(fit.misfits, np.inf)[corpus.stand_in]


def _cards(
    finding: Finding, misfits: np.ndarray, root: Path, clips: int, threads: int
) -> list[dict[str, Any]]:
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
        card["members"] = [finding.rows[i] | {"role": role, "row": i} for role, i in chosen]
        cards.append(card | pictures.signature(curves[members]))
    playing = [
        card["members"][rank]
        for rank in (0, 2, 1, 3)
        for card in cards
        if rank < len(card["members"])
    ][:clips]
    with ThreadPoolExecutor(threads) as pool:
        sounds = pool.map(
            lambda member: excerpt(root / member["path"], *finding.spans[member["row"]]), playing
        )
        for member, sound in zip(playing, sounds, strict=True):
            member["sound"] = sound
    return cards


def _table(finding: Finding) -> list[dict[str, Any]]:
    """A row for every recording and every skipped file, with a note on anything unusual."""
    facts, corpus, thin = (
        {row["path"]: row for row in finding.files},
        finding.corpus,
        is_thin(finding.measures),
    )
    rows = [row | {"note": row["reason"]} for row in finding.files if row["status"] == "skipped"]
    for number, row in enumerate(finding.rows):
        fact, notes = facts[row["path"]], [facts[row["path"]]["reason"]]
        twin = number if thin[number] else corpus.rows[corpus.stand_in[number]]
        if fact["copy_of"]:
            notes.append(f"duplicate of {fact['copy_of']}")
        elif facts[finding.rows[twin]["path"]]["sha256"] != fact["sha256"]:
            notes.append(f"sounds the same as {finding.rows[twin]['path']}")
        if row["cluster"] == "":
            notes.append(
                "too short or faint to place" if thin[number] else "fits no cluster well enough"
            )
        rows.append(fact | row | {"note": "; ".join(filter(None, notes))})
    return sorted(rows, key=lambda row: (row["path"], row.get("segment", 0)))


def write_report(path: Path, finding: Finding, root: Path, clips: int, threads: int) -> None:
    (views, misfits), table, clusters = _views(finding), _table(finding), finding.clusters
    columns = {
        name: x for name, x in (finding.labels or {}).get("columns", {}).items() if name != "device"
    }
    render(
        path,
        "devices.html",
        **vars(finding),
        **views,
        total=len(table),
        found=len(set(clusters.tolist()) - {-1}),
        unassigned=int((clusters < 0).sum()),
        sure=int((finding.confidence >= SURE).sum()),
        duplicates=int((finding.corpus.stand_in >= 0).sum()) - len(finding.corpus.rows),
        cards=_cards(finding, misfits, root, clips, threads),
        checks=confounds([row["path"] for row in finding.rows], clusters, finding.files, columns),
        table=table_rows(table, lambda row: bool(row["note"]) - row.get("confidence", 0)),
    )
