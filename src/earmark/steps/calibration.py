"""A calibration: a scorer, its map to likelihood ratios, and how well they did on held-out
phones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from earmark.casework import validation
from earmark.casework.calibrating import fit_calibration
from earmark.casework.store import stated_hash
from earmark.files.bundle import Shards
from earmark.files.inventory import path_of
from earmark.files.tables import write_table
from earmark.methods.channel.method import Corpus
from earmark.methods.clustering.methods import CHANNEL
from earmark.report.calibration import draw_det, draw_tippett, write_report
from earmark.report.player import Player
from earmark.report.record import write_record
from earmark.steps.inventory import Others, inventory
from earmark.steps.measures import read_measures


def calibrate(
    folder: Path,
    spectra: Sequence[Path],
    labels: dict[str, Any],
    seed: int,
    others: Others,
    root: str,
    provenance: dict[str, Any],
    method: str,
    own: Sequence[Path] = (),
    embedding: dict[str, Any] | None = None,
) -> None:
    """With `own`, the scorer is learned on those vectors of the user's `embedding`."""
    shards, columns, out = Shards(spectra), labels["columns"], folder / "calibration"
    keys, measures = shards.keys, read_measures(shards)
    rows = np.array(
        [row for row in Corpus(measures).rows if path_of(keys[row]) in columns["device"]], int
    )
    paths = [path_of(keys[row]) for row in rows]
    devices = np.array([columns["device"][path] for path in paths])
    speakers = np.array([columns.get("speaker", {}).get(path, f"/{path}") for path in paths])
    vectors = Shards(own).gather("vectors")[rows] if own else None
    found, used, scores, logs = fit_calibration(
        measures.take(rows), devices, speakers, seed, vectors
    )
    if embedding and vectors is not None:
        found = replace(found, embedding=embedding | {"size": vectors.shape[1]})
    found.write(out)
    metrics, ratios, learned = found.metrics, found.ratios, {paths[row] for row in used}
    write_table(out / "metrics.csv", list(metrics), [metrics])
    draw_det(out / "det.png", validation.error_rates(scores))
    draw_tippett(out / "tippett.png", *logs)
    files = inventory(spectra, others)
    player = Player(provenance, "calibration/report.html", shards=spectra)
    named = stated_hash(out / "model.json")
    record = write_record(out / "run.json", provenance, files, metrics, **named)
    write_report(out / "report.html", record, player, Path(root), files, learned, labels, metrics)
    apart = (
        "devices and speakers" if "speaker" in columns else "devices (the labels name no speakers)"
    )
    lines = [
        f"Calibrated on {len(used)} recordings of {metrics['devices']} devices, "
        f"cross-validated with {apart} kept apart:",
        f"EER {metrics['eer']:.1f}%, Cllr {metrics['cllr']:.3f}, "
        f"minimum Cllr {metrics['cllr_min']:.3f}.",
        f"Ratios are bounded to between 1/{10**-ratios.lowest:.0f} and {10**ratios.highest:.0f}.",
    ]
    if own:
        lines.append(f"The scores are from your feature {method!r}; `compare` needs it too.")
    elif method != CHANNEL:
        lines.append(f"The scores are from the channel method: {method} cannot score a lone pair.")
    (out / "summary.txt").write_text(
        "\n".join([*lines, *labels["notes"], ""]), "utf-8", "backslashreplace"
    )
