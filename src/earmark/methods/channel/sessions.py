"""Sessions: recordings that share a chain, a voice and a place, and so differ only as clips do."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from earmark.methods.channel.cepstra import layout
from earmark.methods.channel.metric import (
    discriminants,
    means,
    nearest,
    residuals,
    tapered,
    ward,
    wiener_axes,
)
from earmark.methods.channel.weights import Evidence, Odds, Priors

PRIOR_CLIPS = 100  # the prior clip covariance counts for this many of the case's own
CASE_TAPER = 0.7
NEIGHBOURS = 4  # the mean size of the groups that first show how clips vary
CUT = 1.7  # times the height at which Ward's method joins near neighbours; errs toward too many
# Log-odds that a join must pass: the tree can add a missing one, but undoes none.
NEIGHBOUR_CAUTION, SESSION_CAUTION = 0.7, 1.2
FIRM = 6.0  # log-odds beyond which a join is no surer; also of a group that has none
BROAD = (1, 12)  # orders of the terms that hold tilt and wide resonances
LONG = 10  # seconds, beyond which a recording is no steadier
MANY = 200  # recordings, beyond which a case's size tells no more
RATIO_KNEE = 0.2  # of twice the log-likelihood ratio per term: beyond it, its logarithm counts
TINY = 1e-3  # keeps a logarithm finite
ODD_SHARE = 4  # one anchor in this many is chosen for fitting no session of the others


def clip_covariance(vectors: np.ndarray, sessions: np.ndarray, priors: Priors) -> np.ndarray:
    """The posterior mean under an inverse-Wishart prior."""
    within = residuals(vectors, sessions)
    scatter = tapered(within.T @ within, priors.orders, CASE_TAPER)
    return (scatter + PRIOR_CLIPS * priors.clip) / (len(vectors) - sessions.max() - 1 + PRIOR_CLIPS)


def session_view(vectors: np.ndarray, clip: np.ndarray, priors: Priors) -> np.ndarray:
    """Whitened by the clip covariance and length-normalised, which tames odd clips."""
    view = (vectors - vectors.mean(axis=0)) @ wiener_axes(priors.chain + priors.session, clip)
    return view / (np.linalg.norm(view, axis=1, keepdims=True) + 1e-12)


class Groups(NamedTuple):
    labels: np.ndarray  # (recordings,), from 0
    cohesion: np.ndarray  # (groups,): the log-odds of each one's last join


class Joins(NamedTuple):
    """The lowest mergers of a Ward tree, in order: node `leaves + i` is join i."""

    leaves: int
    children: np.ndarray  # (joins, 2)
    heights: np.ndarray

    @classmethod
    def lowest(cls, tree: np.ndarray, count: int) -> Joins:
        return cls(len(tree) + 1, tree[:count, :2].astype(int), tree[:count, 2])

    def sides(self, values: np.ndarray) -> np.ndarray:
        """The sums of each join's two sides, shape (2, joins, columns)."""
        sums = np.vstack([values, np.empty((len(self.children), values.shape[1]))])
        for node, (left, right) in enumerate(self.children.tolist(), self.leaves):
            sums[node] = sums[left] + sums[right]
        return sums[self.children.T]

    def groups(self, log_odds: np.ndarray, caution: float) -> Groups:
        """The cut with the highest sum of its joins' log-odds, each less `caution`."""
        nodes = list(enumerate(self.children.tolist(), self.leaves))
        joined = [0.0] * self.leaves + (log_odds - caution).tolist()
        best, tops = joined.copy(), list(range(len(joined)))
        for node, (left, right) in nodes:
            joined[node] += joined[left] + joined[right]
            best[node] = max(joined[node], best[left] + best[right])
        for node, (left, right) in reversed(nodes):
            if tops[node] != node or joined[node] >= best[node]:
                tops[left] = tops[right] = tops[node]
        last, labels = np.unique(tops[: self.leaves], return_inverse=True)
        cohesion = np.append(np.full(self.leaves, FIRM), log_odds)[last]
        return Groups(labels, cohesion.clip(0, FIRM))


class Clips:
    """Two or more recordings on `bands`, with priors on the same. Ward's method proposes which to
    join, whether or not they have a neighbour of their own chain. The priors give each join an
    absolute scale, which the case's own recordings cannot."""

    def __init__(
        self, vectors: np.ndarray, seconds: np.ndarray, bands: int, priors: Priors
    ) -> None:
        self.vectors, self.seconds, self.bands, self.priors = vectors, seconds, bands, priors
        self.clip_axes = discriminants(priors.chain + priors.session, priors.clip)
        self.chain_axes = discriminants(priors.chain, priors.session + priors.clip)

    def neighbours(self) -> tuple[Joins, Evidence]:
        """Small groups under the prior clip covariance."""
        tree = ward(session_view(self.vectors, self.priors.clip, self.priors))
        return self._weighed(tree, len(self.vectors) - max(len(self.vectors) // NEIGHBOURS, 1))

    def sessions(self, neighbours: Joins, log_odds: np.ndarray) -> tuple[Joins, Evidence]:
        """Groups under the clip covariance that the likely neighbours show."""
        likely = neighbours.groups(log_odds, NEIGHBOUR_CAUTION).labels
        clip = clip_covariance(self.vectors, likely, self.priors)
        tree = ward(session_view(self.vectors, clip, self.priors))
        joins, evidence = self._weighed(tree, (tree[:, 2] <= CUT * _usual_height(tree)).sum())
        density = np.arcsinh(log_odds).mean()
        return joins, {**evidence, "density": np.full(len(joins.heights), density)}

    def _weighed(self, tree: np.ndarray, count: int) -> tuple[Joins, Evidence]:
        """With the evidence that each join's sides are of one chain. Gaps are logarithms."""
        joins, priors = Joins.lowest(tree, count), self.priors
        brevity = 1 / np.minimum(self.seconds, LONG)
        sums = joins.sides(np.c_[np.ones(joins.leaves), brevity, self.vectors - priors.mean])
        sizes, brevity, centres = sums[..., :1], sums[..., 1], sums[..., 2:] / sums[..., :1]
        gaps, noise = centres[0] - centres[1], (1 / sizes).sum(axis=0)

        # The likelihood ratio of one session against two chains, each at the scale that fits best.
        axes, ratios = self.clip_axes
        squares, apart = (gaps @ axes) ** 2, noise + 2 * ratios
        fits = ((squares / apart).mean(axis=1) + TINY) / ((squares / noise).mean(axis=1) + TINY)
        axes, ratios = self.chain_axes
        directions = centres @ axes / np.sqrt(1 + ratios)
        directions /= np.linalg.norm(directions, axis=2, keepdims=True) + TINY
        spread = (self.vectors @ axes).var(axis=0, ddof=1) @ (ratios / (1 + ratios))
        (names, orders), relative = layout(self.bands), gaps**2 / np.diag(priors.chain)
        is_broad = (orders >= BROAD[0]) & (orders < BROAD[1])
        values = {
            "angle": ((directions[0] - directions[1]) ** 2).sum(axis=1),
            "floor gap": relative[:, is_broad & (names == "floor")].mean(axis=1),
            "upper gap": relative[:, is_broad & (names == "upper")].mean(axis=1),
            "height": joins.heights,
            "usual height": np.full(count, _usual_height(tree)),
            "spread": np.full(count, spread / (ratios / (1 + ratios)).sum()),
            "brevity": (brevity / sizes[..., 0]).sum(axis=0),
            "clip noise": noise[:, 0],
            "recordings": np.full(count, min(joins.leaves, MANY)),
        }
        evidence = {name: np.log(x + TINY) for name, x in values.items()}
        ratio = np.log(apart / noise).mean(axis=1) + np.log(fits)
        return joins, evidence | {"likelihood ratio": np.arcsinh(ratio / RATIO_KNEE)}


def _usual_height(tree: np.ndarray) -> float:
    """At which near neighbours join."""
    return float(np.median(tree[: (len(tree) + 1) // 2, 2]))


def find_sessions(clips: Clips, odds: Mapping[str, Odds]) -> Groups:
    """A recording with no likely neighbour is a session by itself."""
    joins, evidence = clips.neighbours()
    joins, evidence = clips.sessions(joins, odds["neighbour"](evidence))
    return joins.groups(odds["session"](evidence), SESSION_CAUTION)


def anchored_sessions(
    clips: Clips, odds: Mapping[str, Odds], most: int, rng: np.random.Generator
) -> tuple[np.ndarray, Groups]:
    """At most `most` rows on which the sessions are found, and every recording's session."""
    vectors, priors = clips.vectors, clips.priors
    if len(vectors) <= most:
        return np.arange(len(vectors)), find_sessions(clips, odds)

    def extend(anchors: np.ndarray) -> tuple[Groups, np.ndarray]:
        some = Clips(vectors[anchors], clips.seconds[anchors], clips.bands, priors)
        found, cohesion = find_sessions(some, odds)
        clip = clip_covariance(vectors[anchors], found, priors)
        view = session_view(vectors, clip, priors).astype(np.float32)
        sessions, misfits = nearest(view, means(view[anchors], found))
        sessions[anchors], misfits[anchors] = found, 0
        return Groups(sessions, cohesion), misfits

    # A sample misses rare phones, whose recordings then fit worst.
    sample = rng.permutation(len(vectors))[: most - most // ODD_SHARE]
    anchors = np.union1d(sample, np.argsort(-extend(sample)[1])[: most // ODD_SHARE])
    return anchors, extend(anchors)[0]
