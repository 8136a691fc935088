"""UCI's block layouts: a time step in each row, and a blank or all-ones row after each series."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from earmark.errors import EarmarkError
from earmark.files.numbers import is_number, parse_numbers
from earmark.files.series.grid import WHITESPACE, Grid
from earmark.files.text import read_text

SIZES = "size_"
SMOOTH = 0.75
FEW_BLOCKS = 4


def _is_smooth(blocks: list[np.ndarray]) -> bool:
    """Whether neighbouring rows are more alike than any two of a block, as time steps are."""
    neighbours = sum((np.diff(block, axis=0) ** 2).sum() for block in blocks)
    return bool(
        neighbours < SMOOTH * 2 * sum(len(block) * block.var(axis=0).sum() for block in blocks)
    )


def split_blocks(grid: Grid, layout: str) -> list[np.ndarray]:
    """The file's series, or none if it is a table that merely has empty rows."""
    edges = [*grid.rows[0], *grid.rows[-1], *(cell for row in grid.rows for cell in row[-2:])]
    is_numeric = all(map(is_number, edges))
    if layout == "table" or (layout == "auto" and not is_numeric):
        return []
    values = np.array([parse_numbers(row, grid.where(n)) for n, row in enumerate(grid.rows)])
    markers = (values == 1).all(axis=1)
    may_be_series = layout == "auto" and not (values % 1).any()  # of zeros and ones, say
    if markers.sum() >= 2 and values.shape[1] > 1 and not markers[0] and not may_be_series:
        pieces = np.split(values, np.flatnonzero(markers) + 1)
        kept = (piece[(piece != 1).any(axis=1)] for piece in pieces)
        return [piece for piece in kept if len(piece)]

    blocks = np.split(values, np.flatnonzero(np.diff(grid.lines) > 1) + 1)
    if layout == "blocks" or grid.path.with_name(SIZES + grid.path.name).is_file():
        return blocks
    lengths = [len(block) for block in blocks]
    has_labels = (values[:, 0] % 1 == 0).all() and not (values % 1 == 0).all()
    if len(blocks) == 1 or np.median(lengths) <= 1 or has_labels:
        return []
    if _is_smooth(blocks) and (grid.separator == WHITESPACE or len(blocks) > FEW_BLOCKS):
        return blocks
    if len(blocks) <= FEW_BLOCKS or grid.separator != WHITESPACE:
        return []
    if len(set(lengths)) > 2 and values.shape[1] <= 2 * max(lengths):
        return blocks
    raise EarmarkError(
        f"{grid.path}: the empty rows (first before line {grid.lines[lengths[0]]}) may or may not "
        "end a series. Set voices.layout to table (a series per row) or blocks (a step per row)."
    )


def block_labels(path: Path, count: int) -> list[str]:
    """`size_NAME` beside the file says how many blocks in a row belong to each speaker."""
    sizes = path.with_name(SIZES + path.name)
    if not sizes.is_file():
        return []
    counts = parse_numbers(read_text(sizes).split(), str(sizes)).astype(int)
    if counts.sum() != count or (counts < 0).any():
        raise EarmarkError(f"{sizes} counts {counts.sum()} series, but {path} holds {count}.")
    return [str(speaker) for speaker in np.repeat(np.arange(len(counts)) + 1, counts)]
