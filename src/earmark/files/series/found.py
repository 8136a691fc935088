"""What a series file holds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass
class SeriesSet:
    """Each series has shape (steps, channels). A label is empty where there is none.

    `notes` name each row and column that was not read as data on the strength of a guess.
    """

    ids: list[str]
    series: list[np.ndarray]
    labels: list[str]
    notes: list[str]
