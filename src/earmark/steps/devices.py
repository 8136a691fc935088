"""The finding on phones: its table, model, summary and report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.casework.store import DEVICES, write_model
from earmark.files.bundle import load
from earmark.files.clusters import cluster_rows
from earmark.files.inventory import count_line
from earmark.files.tables import write_table
from earmark.methods.channel.scorer import KnownPhones
from earmark.methods.clustering.metrics import label_scores, overlap
from earmark.report.devices import Finding, Views, write_report
from earmark.report.page import compile_page
from earmark.report.player import Player
from earmark.report.record import write_record
from earmark.steps.inventory import Others, inventory
from earmark.steps.measures import read_corpus


def warm_up() -> None:
    compile_page("devices.html")


def write_clusters(path: Path, rows: list[dict[str, Any]]) -> None:
    write_table(
        path, list(rows[0]), sorted(rows, key=lambda row: (row["path"], row.get("segment", 0)))
    )


def write_links(path: Path, placed: dict[str, Any], clusters: np.ndarray) -> list[dict[str, Any]]:
    """A cluster of a paper's method has the links of the channel cluster that holds most of it."""
    known = (clusters >= 0) & (placed["nearest"] >= 0)
    names = np.unique(clusters[known]).tolist()
    standing_for: dict[Any, list[int]] = defaultdict(list)
    for name in names:
        standing_for[np.bincount(placed["nearest"][known & (clusters == name)]).argmax()].append(
            name
        )
    within = [(cluster, cluster, unity) for cluster, unity in enumerate(placed["unity"])]
    links = {
        (min(one, other) + 1, max(one, other) + 1): round(float(chance), 3)
        for a, b, chance in [*placed["links"], *within]
        for one, other in product(standing_for[a], standing_for[b])
        if one != other
    }
    columns = ["cluster_a", "cluster_b", "same_phone"]
    ordered = sorted(links, key=lambda pair: (-links[pair], pair))
    rows = [dict(zip(columns, (*pair, links[pair]), strict=True)) for pair in ordered]
    write_table(path, columns, rows)
    return rows


def _summary(finding: Finding) -> str:
    clusters, scores = finding.clusters, finding.scores
    sizes = np.bincount(clusters[clusters >= 0]).tolist()
    lines = ["Demo: synthetic voices through simulated phones."] * finding.is_demo
    lines.append(count_line(finding.files))
    how = "given" if finding.count["given"] else "estimated"
    shown = ", ".join(map(str, sizes[:25])) + ", ..." * (len(sizes) > 25)
    lines.append(
        f"Devices by {finding.method}: {len(sizes)} cluster(s), count {how}; "
        f"sizes {shown or 'none'}; {(clusters < 0).sum()} unassigned."
    )
    if several := int((finding.corpus.mixed > 0).sum()):
        lines.append(f"{several} recording(s) may hold more than one phone: run earmark timeline.")
    if scores:
        lines.append(
            f"Against {scores['labelled']} labels: ACC {scores['acc']:.1f}, "
            f"NMI {scores['nmi']:.1f}."
        )
    return "\n".join(
        [*lines, *(finding.labels or {}).get("notes", []), "Read devices/report.html.", ""]
    )


@threadpool_limits.wrap(1)  # `threads` are for the excerpts
def report_devices(
    folder: Path,
    spectra: Sequence[Path],
    channel: Path,
    others: Others,
    is_demo: bool,
    labels: dict[str, Any] | None,
    method: str,
    root: str,
    provenance: dict[str, Any],
    threads: int,
    paper: Path | None = None,
) -> None:
    (shards, measures, corpus), placed = read_corpus(spectra), load(channel)
    out = folder / "devices"
    clusters, confidence = placed["clusters"][0], placed["confidence"]
    if paper:
        clusters = load(paper)["clusters"][0]
        # The paper gives no confidence: take ours, times how far the two methods agree.
        confidence = confidence * overlap(clusters, placed["nearest"])
    phones = KnownPhones.learn(corpus.kept, clusters[corpus.rows])
    write_model(out / "model", DEVICES, phones.stored())
    views = Views.of(corpus, clusters, confidence)  # the arrays are gone before the rows are made
    spans, files = shards.gather("spans"), inventory(spectra, others)
    rows = cluster_rows(shards.keys, spans, clusters, confidence)
    if corpus.mixed.any():
        for row, chance, note in zip(rows, corpus.mixed, corpus.notes, strict=True):
            row["note"] = note if chance else ""
    write_clusters(out / "clusters.csv", rows)
    links = write_links(out / "links.csv", placed, clusters)
    known = labels["columns"].get("device", {}) if labels else {}
    scores = label_scores([known.get(row["path"], "") for row in rows], clusters)
    record = write_record(out / "run.json", provenance, files, scores)
    finding = Finding(
        method,
        is_demo,
        rows,
        spans,
        clusters,
        confidence,
        measures,
        corpus,
        placed,
        links,
        files,
        labels,
        scores,
        record,
    )
    (out / "summary.txt").write_text(_summary(finding), "utf-8", "backslashreplace")
    player = Player(provenance, "devices/report.html", threads, spectra)
    write_report(out / "report.html", finding, views, Path(root), player)
