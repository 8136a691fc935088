"""The regressions that turn likeness into chances. `benchmarks/fit_case.py` writes them."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

from earmark.methods.channel.weights import Odds

FILE = Path(__file__).with_name("odds.json")
MOST_CHANCE = 0.995


@cache
def shipped() -> dict[str, Odds]:
    """Of a handset, and of one phone for two sets of `one person` or of `two people`."""
    return {name: Odds(**fields) for name, fields in json.loads(FILE.read_bytes())["odds"].items()}
