"""What the calibration's report shows, and its DET and Tippett plots."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from scipy.special import ndtri

from earmark.report.figures import figure
from earmark.report.page import embedded, render
from earmark.report.player import Player
from earmark.report.tables import Row, file_rows, notes

TICKS = np.array([0.1, 0.5, 1, 2, 5, 10, 20, 40])
LEFT_OUT = "a repeat, too short or faint, or unlike the others in band or bit depth"


def draw_det(path: Path, rates: Sequence[np.ndarray]) -> None:
    """`rates` are those of missed and of false matches, at each threshold."""
    missed, false = (ndtri(np.clip(rate, 1e-5, 1 - 1e-5)) for rate in rates)
    with figure(path, 5, 5) as axes:
        axes.plot(false, missed)
        axes.axline((0, 0), slope=1, color="grey", linestyle=":", label="equal error rates")
        at, names, limits = ndtri(TICKS / 100), [f"{tick:g}" for tick in TICKS], (ndtri(0.0005), 0)
        axes.set(
            xticks=at, xticklabels=names, yticks=at, yticklabels=names, xlim=limits, ylim=limits
        )
        axes.set(xlabel="Different phones taken for one (%)", ylabel="One phone taken for two (%)")
        axes.set_title("Errors on held-out phones")
        axes.grid(alpha=0.3)
        axes.legend()


def draw_tippett(path: Path, logs: np.ndarray, same: np.ndarray) -> None:
    steps = np.linspace(logs.min() - 0.2, logs.max() + 0.2, 400)
    with figure(path, 5, 5) as axes:
        for name, kind in (("same phone", same), ("different phones", ~same)):
            axes.plot(
                steps,
                100 - 100 * np.searchsorted(np.sort(logs[kind]), steps) / kind.sum(),
                label=name,
            )
        axes.axvline(0, color="grey", linestyle=":")
        axes.set(xlabel="log10 likelihood ratio", ylabel="Pairs with at least this ratio (%)")
        axes.set_title("Ratios on held-out phones")
        axes.legend()


def _devices(rows: Sequence[Row]) -> list[dict[str, Any]]:
    members = defaultdict(list)
    for row in rows:
        members[row["device"]].append(row)

    def listing(own: list[Row], key: str) -> str:
        return ", ".join(map(str, sorted({row[key] for row in own})))

    return [
        {
            "device": name,
            "recordings": len(own),
            "speakers": len({row["speaker"] for row in own} - {None}) or "",
            "seconds": round(median(row["seconds"] for row in own), 1),
            "codecs": listing(own, "codec"),
            "rates": listing(own, "sample_rate"),
        }
        for name, own in sorted(members.items())
    ]


def write_report(
    path: Path,
    record: dict[str, Any],
    player: Player,
    root: Path,
    files: Sequence[Row],
    learned: set[str],
    labels: Mapping[str, Any],
    metrics: Mapping[str, Any],
) -> None:
    """`learned` are the paths that the calibration rests on. The plots lie beside `path`."""
    listed, columns = file_rows(files), labels["columns"]
    for row in listed:
        row |= {name: columns.get(name, {}).get(row["path"]) for name in ("device", "speaker")}
        if row["status"] == "used" and row["path"] not in learned:
            why = LEFT_OUT if row["device"] else "no device label"
            row |= {"doubt": "left out", "note": notes(row["note"], why)}
    player.add_rows(root, listed)
    left_out = sum(row["doubt"] == "left out" for row in listed)
    plots = {name: path.with_name(f"{name}.png").read_bytes() for name in ("det", "tippett")}
    render(
        path,
        "calibration.html",
        record=record,
        player=player,
        files=files,
        listed=listed,
        metrics=metrics,
        has_speakers="speaker" in columns,
        notes=labels["notes"],
        left_out=left_out,
        devices=_devices([row for row in listed if row["doubt"] == "used"]),
        **{name: embedded("image/png", data) for name, data in plots.items()},
    )
