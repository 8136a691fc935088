"""A calibration: a scorer, its map to likelihood ratios, and how well they did on held-out
phones."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.casework import validation
from earmark.casework.calibration import Calibration
from earmark.casework.store import stated_hash
from earmark.errors import EarmarkError
from earmark.files.bundle import Shards
from earmark.files.inventory import path_of
from earmark.files.tables import write_table
from earmark.methods.channel.cepstra import bands_held
from earmark.methods.channel.method import Corpus, usual_bands
from earmark.methods.channel.population import Population
from earmark.methods.channel.scorer import Scorer
from earmark.methods.clustering.methods import CHANNEL
from earmark.methods.models.cosine import CosineScorer
from earmark.report.calibration import draw_det, draw_tippett, write_report
from earmark.report.player import Player
from earmark.report.record import write_record
from earmark.steps.inventory import Others, inventory
from earmark.steps.spectra import read_measures

LEAST_DEVICES = 4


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
    (keys, measures), columns, out = (
        read_measures(spectra),
        labels["columns"],
        folder / "calibration",
    )
    rows = np.array(
        [row for row in Corpus(measures).rows if path_of(keys[row]) in columns["device"]], int
    )
    bands = usual_bands(measures.take(rows))
    rows = rows[bands_held(measures.take(rows)) >= bands]
    paths, measures = [path_of(keys[row]) for row in rows], measures.take(rows)
    names, devices = np.unique([columns["device"][path] for path in paths], return_inverse=True)
    speakers = np.unique(
        [columns.get("speaker", {}).get(path, f"/{path}") for path in paths], return_inverse=True
    )[1]
    features = Shards(own).gather("vectors")[rows] if own else measures

    def learn(train: np.ndarray) -> Scorer | CosineScorer:
        classes = np.unique(devices[train], return_inverse=True)[1]
        if isinstance(features, np.ndarray):
            return CosineScorer.learn(features[train], classes)
        return Scorer.learn(measures.take(train), classes, bands)

    repeats = (
        validation.held_out_trials(features, learn, devices, speakers, seed)
        if len(names) >= LEAST_DEVICES
        else []
    )
    if not repeats:
        raise EarmarkError(
            f"Calibration needs at least {LEAST_DEVICES} devices with several distinct recordings "
            f"each; the labels give {len(rows)} usable recordings of {len(names)}."
        )
    scores = validation.joined([half for halves in repeats for half in halves])
    # Each half's ratios come from the other half's scores, so the cost is a held-out one too.
    logs = validation.joined(
        [
            validation.Trials(validation.fit_ratios(other, len(names)).log10(one.values), one.same)
            for halves in repeats
            for one, other in (halves, halves[::-1])
        ]
    )
    ratios = validation.fit_ratios(scores, len(names), len(repeats))
    metrics = {
        "eer": 100 * validation.equal_error_rate(scores),
        "cllr": validation.cllr(logs),
        "cllr_min": validation.least_cllr(scores),
    }
    metrics |= {"lowest_log10_lr": ratios.lowest, "highest_log10_lr": ratios.highest}
    metrics = {name: round(value, 3) for name, value in metrics.items()} | {
        "devices": len(names),
        "recordings": len(rows),
    }
    Calibration(
        learn(np.arange(len(rows))),
        Population.learn(measures, devices, bands),
        ratios,
        float(np.quantile(measures.seconds, 0.05)),
        metrics,
        embedding | {"size": features.shape[1]}
        if embedding and isinstance(features, np.ndarray)
        else None,
    ).write(out)
    write_table(out / "metrics.csv", list(metrics), [metrics])
    draw_det(out / "det.png", validation.error_rates(scores))
    draw_tippett(out / "tippett.png", *logs)
    files, player = inventory(spectra, others), Player(provenance, "calibration/report.html")
    named = stated_hash(out / "model.json")
    record = write_record(out / "run.json", provenance, files, metrics, **named)
    write_report(
        out / "report.html", record, player, Path(root), files, set(paths), labels, metrics
    )
    apart = (
        "devices and speakers" if "speaker" in columns else "devices (the labels name no speakers)"
    )
    lines = [
        f"Calibrated on {len(rows)} recordings of {len(names)} devices, "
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
