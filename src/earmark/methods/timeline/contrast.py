"""The evidence that two pools of speech passed through different chains."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from earmark.methods.channel.cepstra import TERMS, cepstra, layout
from earmark.methods.channel.metric import discriminants
from earmark.methods.channel.spectra import Measures
from earmark.methods.channel.weights import Evidence, Priors

# What else may have changed, as shares of three covariances: session, clip, the recording's own.
RIVALS = {"nothing": (0.1, 0.5, 0), "session": (1, 0.5, 0), "the usual": (0.03, 0, 0.17)}
TIERS = {"chain": (0.85, 1), "high": (0.6, 0.85), "middle": (0.3, 0.6), "rest": (0, 0.3)}
SCALES = {"broad": (1, 5), "medium": (5, 12), "fine": (12, 24)}  # orders of the cosine terms
ENOUGH_SECONDS, ENOUGH_STRETCHES = 40, 6  # more makes a pool no surer


class Pools(NamedTuple):
    """Stretches that are taken to share a chain. Each field adds when pools merge."""

    sums: np.ndarray  # (pools, terms + 2): cepstra, pitch and its square, times seconds
    seconds: np.ndarray
    stretches: np.ndarray

    @classmethod
    def of(cls, measures: Measures, bands: int) -> Pools:
        """A pool for each stretch."""
        pitch, seconds = measures.pitch.astype(float), measures.seconds.astype(float)
        values = np.column_stack([cepstra(measures, bands), pitch, pitch**2])
        return cls(values * seconds[:, None], seconds, np.ones(len(seconds)))

    def take(self, rows: np.ndarray | list[int] | slice) -> Pools:
        return Pools(*(field[rows] for field in self))

    def merged(self, pools: np.ndarray) -> Pools:
        """`pools` gives each row's new pool, from 0."""
        member = (pools == np.arange(pools.max() + 1)[:, None]).astype(float)
        return Pools(*(member @ field for field in self))


class Contrast:
    """The difference of two pools is Gaussian under the priors, with the chain's covariance or
    without. Along the discriminants, the log Bayes factor is a weighted sum of squares; it is
    given in tiers and on a log scale, as real differences have heavy tails. A filter also moves
    the floor and the voice alike, which another voice or another noise does not."""

    def __init__(self, priors: Priors, within: np.ndarray, bands: int) -> None:
        """`priors` are on `bands`. `within` is the recording's own covariance of seconds."""
        names, orders = layout(bands)
        self._views: dict[str, np.ndarray] = {}  # each projects a difference
        for rival, shares in RIVALS.items():
            noise = np.tensordot(shares, [priors.session, priors.clip, within], 1)
            axes, _ = discriminants(priors.chain, noise)
            for tier, (low, high) in TIERS.items():
                first, last = round(low * len(axes)), round(high * len(axes))
                self._views[f"{tier} against {rival}"] = axes[:, first:last]
        units = np.eye(len(names))
        for scale, (low, high) in SCALES.items():
            chosen = (low <= orders) & (orders < high)
            terms = {name: units[:, chosen & (names == name)] for name in TERMS}
            self._views |= {f"{scale} {name}": view for name, view in terms.items()}
            shared = min(terms[name].shape[1] for name in ("floor", "upper"))
            floor, upper = terms["floor"][:, :shared], terms["upper"][:, :shared]
            self._views[f"{scale} floor with upper"] = floor + upper
            self._views[f"{scale} floor against upper"] = floor - upper
        self._views["floor level"] = units[:, :1]
        widths = [view.shape[1] for view in self._views.values()]
        self._projection = np.hstack(list(self._views.values()))
        self._means = np.repeat(np.diag(1 / np.array(widths)), widths, axis=0)

    def __call__(self, one: Pools, other: Pools) -> Evidence:
        """Row by row; a single pool stands against all of the others."""
        a, b = (pools.sums / pools.seconds[:, None] for pools in (one, other))
        squares = ((a - b)[:, :-2] @ self._projection) ** 2 @ self._means
        spreads = [np.sqrt(np.maximum(x[:, -1] - x[:, -2] ** 2, 0)) for x in (a, b)]
        seconds = [np.minimum(x.seconds, ENOUGH_SECONDS) for x in (one, other)]
        counts = [np.minimum(x.stretches, ENOUGH_STRETCHES) for x in (one, other)]
        return dict(zip(self._views, np.log(squares + 0.1).T, strict=True)) | {
            "pitch gap": np.log(np.abs(a - b)[:, -2] + 0.1),
            "pitch spread": np.maximum(*spreads),
            "brevity": np.log(1 / seconds[0] + 1 / seconds[1]),
            "fewness": np.log(1 / counts[0] + 1 / counts[1]),
        }
