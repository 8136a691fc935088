"""The background model: all that was fitted beforehand, by scripts/fit_voices.py."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

WEIGHTS = Path(__file__).with_name("background.npz")
RECORD = Path(__file__).with_name("background.json")  # the weights' name and provenance, and odds
Weights = dict[str, np.ndarray]


@cache
def weights() -> Weights:
    with np.load(WEIGHTS) as file:
        return {name: file[name].astype(np.float32) for name in file}


@cache
def record() -> dict[str, Any]:
    return json.loads(RECORD.read_bytes())
