"""What is fitted beforehand. `benchmarks/fit_channel.py` writes it, with its provenance."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from earmark.methods.channel.cepstra import layout, narrowing

Evidence = Mapping[str, np.ndarray]
FOLDER = Path(__file__).parent
TIMES = " * "


class Priors(NamedTuple):
    """A recording's vector is `mean` plus three effects, with these covariances in dB squared."""

    mean: np.ndarray
    chain: np.ndarray  # between the recordings of different chains
    session: np.ndarray  # between voices, places and codecs on one chain
    clip: np.ndarray  # between clips of one session
    orders: np.ndarray  # of each term; see `cepstra.layout`

    def on(self, bands: int) -> Priors:
        turn = narrowing(bands)
        chain, session, clip = (turn.T @ x @ turn for x in (self.chain, self.session, self.clip))
        return Priors(self.mean @ turn, chain, session, clip, layout(bands)[1])


def term(evidence: Evidence, name: str) -> np.ndarray:
    """One piece of evidence, or the product of those that `name` joins with TIMES."""
    return reduce(np.multiply, (evidence[part] for part in name.split(TIMES)))


@dataclass(frozen=True)
class Odds:
    """Log-odds from named evidence. Each explanation is a logistic regression, and the odds of
    several explanations add. `weights` has one value for each explanation."""

    weights: dict[str, list[float]]
    biases: list[float]

    def __call__(self, evidence: Evidence) -> np.ndarray:
        sums = np.array(self.biases)
        for name, weights in self.weights.items():
            sums = sums + np.multiply.outer(term(evidence, name), weights)
        return np.logaddexp.reduce(sums, axis=-1)


@dataclass(frozen=True)
class Weights:
    priors: Priors
    odds: dict[str, Odds]  # of two kinds of join, a merger, two kinds of split, a link and a member
    case_deviation: float  # of a shift that all of one case's merger log-odds share
    provenance: dict[str, Any]

    def save(self, folder: Path) -> None:
        arrays = {name: x.astype(np.float32) for name, x in self.priors._asdict().items()}
        np.savez_compressed(folder / "priors.npz", allow_pickle=False, **arrays)
        values = {"provenance": self.provenance, "case_deviation": self.case_deviation}
        values["odds"] = {name: vars(odds) for name, odds in self.odds.items()}
        (folder / "weights.json").write_text(json.dumps(values, indent=1) + "\n", "utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / "priors.npz") as arrays:
            priors = Priors(**{name: x.astype(float) for name, x in arrays.items()})
        values = json.loads((folder / "weights.json").read_bytes())
        odds = {name: Odds(**fields) for name, fields in values.pop("odds").items()}
        return cls(priors, odds, **values)


@cache
def shipped() -> Weights:
    return Weights.load(FOLDER)
