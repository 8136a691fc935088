"""The evidence that two pools of speech passed through different chains."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from earmark.methods.channel.cepstra import TERMS, cepstra, layout
from earmark.methods.channel.metric import discriminants
from earmark.methods.channel.spectra import Measures
from earmark.methods.channel.weights import Evidence, Priors, shipped

# What else may have changed, as shares of three covariances: session, clip, the recording's own.
RIVALS = {"nothing": (0.1, 0.5, 0), "session": (1, 0.5, 0), "the usual": (0.03, 0, 0.17)}
TIERS = {"chain": (0.85, 1), "high": (0.6, 0.85), "middle": (0.3, 0.6), "rest": (0, 0.3)}
SCALES = {"broad": (1, 5), "medium": (5, 12), "fine": (12, 24)}  # orders of the cosine terms
CLIP_SHARE = 0.5  # of the clip variance that is added to the scatter of a pool
FLOOR_UNIT = 25  # of the floor's first cosine term: about 3 dB in every band
ENOUGH_SECONDS = 40  # more makes a pool no surer
LEAST_SQUARE, LEAST_OCTAVES = 0.1, 0.1  # added before a logarithm is taken


class Pools(NamedTuple):
    """Stretches that are taken to share a chain. Each field adds when pools merge."""

    sums: np.ndarray  # (pools, 2, terms + 1): cepstra and pitch, and their squares, times seconds
    seconds: np.ndarray

    @classmethod
    def of(cls, measures: Measures, bands: int) -> Pools:
        """A pool for each stretch."""
        values = np.column_stack([cepstra(measures, bands), measures.pitch])
        seconds = measures.seconds.astype(float)
        sums = np.stack([values, values**2], axis=1) * seconds[:, None, None]
        return cls(sums, seconds)

    def take(self, rows: np.ndarray | list[int] | slice) -> Pools:
        return Pools(*(field[rows] for field in self))

    def merged(self, pools: np.ndarray) -> Pools:
        """`pools` gives each row's new pool, from 0."""
        return self.summed(pools == np.arange(pools.max() + 1)[:, None])

    def summed(self, members: np.ndarray) -> Pools:
        """`members` has shape (new pools, pools)."""
        return Pools(*(np.tensordot(members.astype(float), field, 1) for field in self))

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of each pool's stretches, shape (pools, terms + 1)."""
        means, squares = (self.sums / self.seconds[:, None, None]).swapaxes(0, 1)
        return means, np.maximum(squares - means**2, 0)


Views = dict[str, np.ndarray]  # each projects a difference


def _tiers(priors: Priors, rival: str, within: np.ndarray) -> Views:
    noise = np.tensordot(RIVALS[rival], [priors.session, priors.clip, within], 1)
    axes, _ = discriminants(priors.chain, noise)
    return {
        f"{tier} against {rival}": axes[:, round(low * len(axes)) : round(high * len(axes))]
        for tier, (low, high) in TIERS.items()
    }


@cache
def _shared_views(bands: int) -> tuple[Priors, Views]:
    """The priors on these bands, and the views that are the same for all recordings."""
    priors, (names, orders) = shipped().priors.on(bands), layout(bands)
    views = _tiers(priors, "nothing", priors.clip) | _tiers(priors, "session", priors.clip)
    units = np.eye(len(names))
    for scale, (low, high) in SCALES.items():
        chosen = (low <= orders) & (orders < high)
        terms = {name: units[:, chosen & (names == name)] for name in TERMS}
        views |= {f"{scale} {name}": view for name, view in terms.items()}
        shared = min(terms[name].shape[1] for name in ("floor", "upper"))
        floor, upper = terms["floor"][:, :shared], terms["upper"][:, :shared]
        views[f"{scale} floor with upper"] = floor + upper
        views[f"{scale} floor against upper"] = floor - upper
    return priors, views | {"floor level": units[:, :1]}


class Contrast:
    """The difference of two pools is Gaussian under the priors, with the chain's covariance or
    without. Along the discriminants, the log Bayes factor is a weighted sum of squares; it is
    given in tiers and on a log scale, as real differences have heavy tails. A filter also moves
    the floor and the voice alike, which another voice or another noise does not."""

    def __init__(self, within: np.ndarray, bands: int) -> None:
        """`within` is the recording's own covariance of seconds, on `bands`."""
        priors, views = _shared_views(bands)
        self._views, self._clip = views | _tiers(priors, "the usual", within), np.diag(priors.clip)
        widths = [view.shape[1] for view in self._views.values()]
        self._projection = np.hstack(list(self._views.values()))
        self._means = np.repeat(np.diag(1 / np.array(widths)), widths, axis=0)

    def __call__(self, one: Pools, other: Pools) -> Evidence:
        """Row by row; a single pool stands against all of the others."""
        (a, spread_a), (b, spread_b) = one.moments(), other.moments()
        gap, spread = a - b, np.maximum(spread_a, spread_b)
        squares = (gap[:, :-1] @ self._projection) ** 2 @ self._means
        scatter = spread[:, :-1] + CLIP_SHARE * self._clip
        seconds = [np.minimum(x.seconds, ENOUGH_SECONDS) for x in (one, other)]
        # A passing noise can only raise the floor, and does so in the briefer pool.
        raised = gap[:, 0] * np.tanh(np.log(other.seconds / one.seconds))
        return dict(zip(self._views, np.log(squares + LEAST_SQUARE).T, strict=True)) | {
            "against the scatter": np.log((gap[:, :-1] ** 2 / scatter).mean(axis=1) + LEAST_SQUARE),
            "scatter": np.log(scatter / self._clip).mean(axis=1),
            "floor raised": np.log1p(np.maximum(raised, 0) / FLOOR_UNIT),
            "floor lowered": np.log1p(np.maximum(-raised, 0) / FLOOR_UNIT),
            "pitch gap": np.log(np.abs(gap[:, -1]) + LEAST_OCTAVES),
            "pitch spread": np.sqrt(spread[:, -1]),
            "brevity": np.log(1 / seconds[0] + 1 / seconds[1]),
            "length": np.log(np.minimum(seconds[0] + seconds[1], ENOUGH_SECONDS)),
        }
