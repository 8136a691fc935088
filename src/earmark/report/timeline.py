"""What the timeline report shows."""

from __future__ import annotations

import io
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from earmark.report.page import embedded, render
from earmark.report.player import Player
from earmark.report.tables import SURE, Row, file_rows, table_rows

MOST_DRAWN = 100
MOST_TICKS = 10
AROUND, LONG = 3, 300  # seconds
TICK_SECONDS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200)
Rows = list[dict[str, Any]]


class Traced(NamedTuple):
    file: Row  # of recordings.csv
    parts: Rows  # of parts.csv

    @property
    def sources(self) -> int:
        return int(max(part["source"] for part in self.parts))

    @property
    def confidence(self) -> float:
        """That it holds one chain, or that it holds several."""
        return float(self.parts[0]["several" if self.sources > 1 else "confidence"])

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE

    @property
    def is_searched(self) -> bool:
        return self.sources > 1 or self.confidence > 0

    @property
    def finding(self) -> str:
        if self.sources == 1:
            return "no change found" if self.is_searched else "too little speech"
        return "several chains" if self.is_sure else "perhaps several chains"


def clock(seconds: float, decimals: int = 1) -> str:
    minutes, rest = divmod(round(seconds, decimals), 60)
    return f"{minutes:.0f}:{rest:0{2 + decimals + bool(decimals)}.{decimals}f}"


def _picture(shades: np.ndarray) -> str:
    Image.fromarray(255 - shades).save(file := io.BytesIO(), "JPEG", quality=80)
    return embedded("image/jpeg", file.getvalue())


def _drawing(one: Traced, root: Path, player: Player) -> dict[str, Any]:
    seconds, lanes = one.file["seconds"], []
    for channel, found in groupby(one.parts, key=lambda part: part["channel"]):
        parts = list(found)
        for part in parts:
            part["time"] = clock(part["start"])
            if "heard" in part:
                part["across"] = player.add_clip(root, one.file, *part["heard"])
            elif part["start"] and player.link(root, one.file):
                stretch = max(part["start"] - AROUND, 0), min(part["start"] + AROUND, seconds)
                part["across"] = player.add(root, one.file, stretch)
        lanes.append({"channel": channel, "image": _picture(parts[0]["image"]), "parts": parts})
    step = next(step for step in TICK_SECONDS if seconds <= step * MOST_TICKS)
    ticks = [(time / seconds, clock(time, 0)) for time in range(0, int(seconds * 0.98) + 1, step)]
    return {"one": one, "lanes": lanes, "ticks": ticks}


def write_report(
    path: Path,
    record: dict[str, Any],
    player: Player,
    root: Path,
    traced: Sequence[Traced],
    several: Sequence[Traced],
    files: Sequence[Row],
) -> None:
    """`several` are the files with several sources, the surest first. The parts of the first
    MOST_DRAWN have an `image`, and may be `heard`."""
    drawings = [_drawing(one, root, player) for one in several[:MOST_DRAWN]]
    parts = [part for one in several for part in one.parts]
    found, table = {one.file["path"]: one for one in traced}, file_rows(files)
    for row in table:
        if one := found.get(row["path"]):
            row |= {"doubt": one.finding, "sources": one.sources}
            row |= {"confidence": round(one.confidence, 3) if one.is_searched else ""}
    # An excerpt of a long file would mean decoding it again, for a sound that shows nothing.
    cheap = [row for row in table if row.get("seconds", 0) <= LONG or player.link(root, row)]
    player.add_rows(root, cheap)
    render(
        path,
        "timeline.html",
        record=record,
        player=player,
        files=files,
        traced=len(traced),
        several=len(several),
        sure=sum(one.is_sure for one in several),
        unsearched=sum(not one.is_searched for one in traced),
        drawings=drawings,
        parts=table_rows(parts, lambda part: part["confidence"]),
        all_parts=len(parts),
        table=table_rows(table, lambda row: row.get("sources", 2)),
    )
