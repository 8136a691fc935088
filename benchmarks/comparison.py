"""How well assign, calibrate and compare do."""

import shutil
from pathlib import Path

import numpy as np

from earmark import cluster_devices
from earmark.casework.validation import Trials, cllr, equal_error_rate

from common import Bench, earmark, main, rows, show

UNSEEN = (61, 62, 63)


def comparison(bench: Bench) -> None:
    """field, calibrated on one seed and tested on the next: seeds, EER, Cllr"""
    for seed in range(3):
        known, new = bench.corpus("field", seed), bench.corpus("field", (seed + 1) % 3)
        with bench.fresh() as out:
            earmark("calibrate", known / "audio", "--labels", known / "labels.csv", "-o", out)
            earmark("compare", new / "audio", new / "audio", "--calibration", out, "-o", out)
            phone = {row["path"]: row["device"] for row in rows(new / "labels.csv")}
            pairs = [
                p for p in rows(Path(out, "comparisons.csv")) if p["questioned"] < p["reference"]
            ]
        same = np.array([phone[p["questioned"]] == phone[p["reference"]] for p in pairs])
        scores, logs = (
            Trials(np.array([float(p[key]) for p in pairs]), same) for key in ("score", "log10_lr")
        )
        show(f"{seed}, {(seed + 1) % 3}", 100 * equal_error_rate(scores), f"{cllr(logs):.3f}")


def assignment(bench: Bench) -> None:
    """a model of 9 of field's 12 phones: seed, % of known right, % of unknown so called"""
    for seed in (0, 1, 2, *UNSEEN):
        corpus = bench.corpus("field", seed)
        labels = rows(corpus / "labels.csv")
        with bench.fresh() as folder:
            old, new, out = (Path(folder, name) for name in ("old", "new", "out"))
            for number, row in enumerate(labels):
                (side := old if row["device"] < "phone09" and number % 3 else new).mkdir(
                    exist_ok=True
                )
                shutil.copy(corpus / "audio" / row["path"], side)
            table, phone = (
                cluster_devices(old, out=out),
                {row["path"]: row["device"] for row in labels},
            )
            usual = table.groupby(table["path"].map(phone))["cluster"].agg(
                lambda c: str(c.mode()[0])
            )
            earmark("assign", out, new, "-o", out)
            found = [(phone[row["path"]], row["cluster"]) for row in rows(out / "assigned.csv")]
        known = [cluster == usual[name] for name, cluster in found if name in usual]
        show(
            seed,
            100 * np.mean(known),
            100 * np.mean([not c for name, c in found if name not in usual]),
        )


if __name__ == "__main__":
    main(comparison, assignment)
