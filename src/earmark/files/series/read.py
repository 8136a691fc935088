"""Read series files of any supported layout as one set."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.errors import EarmarkError
from earmark.files.series.arff import read_arff
from earmark.files.series.blocks import SIZES, block_labels, split_blocks
from earmark.files.series.found import SeriesSet
from earmark.files.series.grid import read_grid
from earmark.files.series.table import read_rows
from earmark.files.series.ts import read_ts
from earmark.files.text import escaped, read_text


def _read_file(path: Path, layout: str, label_column: str) -> SeriesSet:
    text = read_text(path)
    if re.search(r"^[ \t]*@attribute\s", text, re.M | re.I):
        return read_arff(text, path)
    if re.search(r"^[ \t]*@data\s*$", text, re.M | re.I):
        return read_ts(text, path)
    grid = read_grid(text, path)
    if blocks := split_blocks(grid, layout):
        return SeriesSet([], blocks, block_labels(path, len(blocks)), grid.notes)
    return read_rows(grid, label_column)


def data_files(paths: Sequence[Path]) -> list[Path]:
    """Leave out `size_NAME` where NAME is given too: it is read as that file's labels."""
    sizes = {path.with_name(SIZES + path.name) for path in paths}
    return [path for path in paths if path not in sizes]


def read_series(
    paths: Sequence[Path], layout: str = "auto", label_column: str = "auto"
) -> SeriesSet:
    """A series' id is that of an `id` column, else its number in the whole set, from 1."""
    whole = SeriesSet([], [], [], [])
    for path in data_files(paths):
        part = _read_file(path, layout, label_column)
        if whole.series and part.series[0].shape[1] != whole.series[0].shape[1]:
            raise EarmarkError(
                f"{path} has series of {part.series[0].shape[1]} channel(s), "
                f"but {paths[0]} has {whole.series[0].shape[1]}."
            )
        blanks = [""] * len(part.series)
        whole.ids += [
            name or str(len(whole.ids) + i) for i, name in enumerate(part.ids or blanks, 1)
        ]
        whole.series += part.series
        whole.labels += map(escaped, part.labels or blanks)
        whole.notes += [f"{path.name}: {'; '.join(part.notes)}."] if part.notes else []
        if len(set(whole.ids)) < len(whole.ids):
            names, counts = np.unique(whole.ids, return_counts=True)
            raise EarmarkError(f"{path}: the id {str(names[counts.argmax()])!r} is used twice.")
    return whole
