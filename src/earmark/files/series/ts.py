"""The `.ts` format of sktime and aeon."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.errors import EarmarkError
from earmark.files.numbers import parse_padded
from earmark.files.series.found import SeriesSet


def read_ts(text: str, path: Path) -> SeriesSet:
    """A line holds a series: channels between colons, values between commas, then any label."""
    header: dict[str, str] = {}
    series: list[np.ndarray] = []
    labels, lengths = [], []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        where = f"{path}, line {number}"
        if not line or line[0] in "#%":
            continue
        if "@data" not in header:
            name, value, *_ = [*line.lower().split(), ""]
            header[name] = value
            if (name, value) == ("@timestamps", "true"):
                raise EarmarkError(f"{where}: series with time stamps are not supported.")
            continue
        parts = line.split(":")
        if "true" in (header.get("@classlabel"), header.get("@targetlabel")):
            label = parts.pop().strip()
            if not parts or "," in label:
                raise EarmarkError(f"{where}: the label is missing.")
            if header.get("@classlabel") == "true":
                labels.append(label)
        channels = [parse_padded(part.split(","), where) for part in parts]
        if len(set(map(len, channels))) > 1:
            raise EarmarkError(f"{where}: the channels are of different lengths.")
        if series and len(channels) != series[0].shape[1]:
            raise EarmarkError(f"{where}: {len(channels)} channel(s), not {series[0].shape[1]}.")
        lengths.append(parts[0].count(",") + 1)  # with any padding
        if header.get("@equallength") == "true" and lengths[-1] != lengths[0]:
            raise EarmarkError(f"{where}: {lengths[-1]} values, not {lengths[0]}.")
        series.append(np.stack(channels, axis=1))
    if not series:
        raise EarmarkError(f"{path} holds no series.")
    is_regression = header.get("@targetlabel") == "true" and not labels
    return SeriesSet([], series, labels, ["the regression targets are left out"] * is_regression)


def write_ts(path: Path, series: Sequence[np.ndarray], labels: Sequence[str] = ()) -> None:
    lines = [
        f"@classLabel {'true' if labels else 'false'} {' '.join(sorted(set(labels)))}",
        "@data",
    ]
    for number, one in enumerate(series):
        channels = [",".join(map(repr, channel)) for channel in one.T.tolist()]
        lines.append(":".join([*channels, *labels[number : number + 1]]))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
