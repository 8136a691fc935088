"""Read series files of any supported layout as one set."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earmark.errors import EarmarkError
from earmark.files.series.blocks import SIZES, block_labels, split_blocks
from earmark.files.series.grid import read_grid
from earmark.files.series.table import read_rows
from earmark.files.series.ts import read_ts
from earmark.files.text import read_text


@dataclass
class SeriesSet:
    """Each series has shape (steps, channels). A label is empty where there is none."""

    ids: list[str]
    series: list[np.ndarray]
    labels: list[str]


def _read_file(path: Path, layout: str, label_column: str) -> SeriesSet:
    text = read_text(path)
    ids: list[str] = []
    if re.search(r"^\s*@data\s*$", text, re.M | re.I):
        series, labels = read_ts(text, path)
    else:
        grid = read_grid(text, path)
        if blocks := split_blocks(grid, layout):
            series, labels = blocks, block_labels(path, len(blocks))
        else:
            ids, series, labels = read_rows(grid, label_column)
    return SeriesSet(ids or [""] * len(series), series, labels or [""] * len(series))


def data_files(paths: Sequence[Path]) -> list[Path]:
    """Leave out `size_NAME` where NAME is given too: it is read as that file's labels."""
    sizes = {path.with_name(SIZES + path.name) for path in paths}
    return [path for path in paths if path not in sizes]


def read_series(
    paths: Sequence[Path], layout: str = "auto", label_column: str = "auto"
) -> SeriesSet:
    """A series' id is that of an `id` column, else its number in the whole set, from 1."""
    whole = SeriesSet([], [], [])
    for path in data_files(paths):
        part = _read_file(path, layout, label_column)
        if whole.series and part.series[0].shape[1] != whole.series[0].shape[1]:
            raise EarmarkError(
                f"{path} has series of {part.series[0].shape[1]} channel(s), "
                f"but {paths[0]} has {whole.series[0].shape[1]}."
            )
        whole.ids += [name or str(len(whole.ids) + i) for i, name in enumerate(part.ids, 1)]
        whole.series += part.series
        whole.labels += part.labels
        if len(set(whole.ids)) < len(whole.ids):
            names, counts = np.unique(whole.ids, return_counts=True)
            raise EarmarkError(f"{path}: the id {str(names[counts.argmax()])!r} is used twice.")
    return whole
