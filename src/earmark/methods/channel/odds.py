"""The fitted maps from evidence to log-odds. `scripts/fit_odds.py` writes `odds.json`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

Evidence = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Odds:
    """Linear in the named evidence, plus a few tanh units. Each row of `weights` is for one
    name: its linear weight, then its weight in each unit."""

    weights: dict[str, list[float]]
    biases: list[float]
    units: list[float]

    def __call__(self, evidence: Evidence) -> np.ndarray:
        table = np.stack(np.broadcast_arrays(*(evidence[name] for name in self.weights)), axis=-1)
        sums = table @ np.array(list(self.weights.values())) + self.biases
        return sums[..., 0] + np.tanh(sums[..., 1:]) @ np.array(self.units)


FILE = Path(__file__).with_name("odds.json")
ODDS = {name: Odds(**fields) for name, fields in json.loads(FILE.read_bytes()).items()}
