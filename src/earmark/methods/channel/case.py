"""One case's recordings, and what a grouping of them shows about the variation within a chain."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from earmark.methods.channel.metric import blocks, distances, means, renumber, tapered, wiener_axes
from earmark.methods.channel.sessions import CASE_TAPER, clip_covariance, session_view
from earmark.methods.channel.weights import Priors

PRIOR_SESSIONS = 30  # the prior session covariance counts for this many of the case's own
SESSION_CLIPS = 4  # a session's mean is taken to be of this many clips
HALF_WEIGHT = 2  # a session of this many clips counts half
ALONE = 1.5  # a lone recording joins a cluster that it misfits by less than this times the usual
PASSES = 3


class Fit(NamedTuple):
    """How well each recording fits its own cluster, left out, and the nearest other one."""

    own: np.ndarray  # squared distances
    other: np.ndarray
    rival: np.ndarray  # that other cluster


def leave_one_out(points: np.ndarray, clusters: np.ndarray) -> Fit:
    """Distances are to a centre's predictive distribution, which is wider for a small cluster."""
    sizes, centres = np.bincount(clusters), means(points, clusters)
    narrowing = (sizes / (sizes + 1)).astype(points.dtype)

    def fit(rows: slice) -> tuple[np.ndarray, ...]:
        gaps = distances(points[rows], centres) * narrowing
        own = gaps[at := (np.arange(len(gaps)), clusters[rows])]
        gaps[at] = np.inf
        return own, gaps.min(axis=1), gaps.argmin(axis=1)

    own, other, rival = map(np.concatenate, zip(*map(fit, blocks(points, centres)), strict=True))
    size = sizes[clusters]
    own = own * (size + 1) / np.maximum(size - 1, 1)
    usual = np.median(own[size > 1]) if sizes.max() > 1 else 0
    return Fit(np.where(size > 1, own, ALONE * usual), other, rival)


def settle(view: Callable[[np.ndarray], np.ndarray], clusters: np.ndarray) -> np.ndarray:
    """Move recordings to the cluster that they fit best in its `view`. No cluster is emptied."""
    for _ in range(PASSES if clusters.any() else 0):
        fit = leave_one_out(view(clusters), clusters)
        moves = fit.other < fit.own
        moves &= (np.bincount(clusters, ~moves) > 0)[clusters]
        if not moves.any():
            break
        clusters = np.where(moves, fit.rival, clusters)
    return clusters


class Case:
    """`vectors` has shape (recordings, terms), on `bands`; `priors` are on the same bands."""

    def __init__(
        self,
        vectors: np.ndarray,
        pitch: np.ndarray,
        sessions: np.ndarray,
        bands: int,
        priors: Priors,
    ) -> None:
        self.vectors, self.pitch, self.sessions = vectors, pitch, sessions
        self.bands, self.priors = bands, priors
        self.clip = clip_covariance(vectors, sessions, priors)

    def take(self, rows: np.ndarray) -> Case:
        sessions = renumber(self.sessions[rows])
        return Case(self.vectors[rows], self.pitch[rows], sessions, self.bands, self.priors)

    @cached_property
    def session_view(self) -> np.ndarray:
        return session_view(self.vectors, self.clip, self.priors)

    def cells(self, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parts of sessions that lie in one cluster: each recording's cell, each cell's
        cluster."""
        width = self.sessions.max() + 1
        names, cells = np.unique(clusters * width + self.sessions, return_inverse=True)
        return cells, names // width

    def mixture(self, clusters: np.ndarray) -> np.ndarray:
        """The share of each session in each cluster, shape (clusters, sessions)."""
        shares = np.zeros((clusters.max() + 1, self.sessions.max() + 1))
        np.add.at(shares, (clusters, self.sessions), 1 / np.bincount(clusters)[clusters])
        return shares

    def session_covariance(self, clusters: np.ndarray) -> np.ndarray:
        """Of the sessions' means within a chain, if `clusters` are the chains: the posterior mean
        under an inverse-Wishart prior. This is how a case teaches its own voices and places."""
        cells, owner = self.cells(clusters)
        sizes = np.bincount(cells)
        within = means(self.vectors, cells) - means(self.vectors, clusters)[owner]
        weights = sizes / (sizes + HALF_WEIGHT)
        seen = weights @ (1 - sizes / np.bincount(clusters)[owner])
        scatter = tapered((within.T * weights) @ within, self.priors.orders, CASE_TAPER)
        prior = self.priors.session + self.clip / SESSION_CLIPS
        return (scatter + PRIOR_SESSIONS * prior) / (seen + PRIOR_SESSIONS)

    def within_chain(self, clusters: np.ndarray) -> np.ndarray:
        """The covariance of single recordings within a chain."""
        return self.session_covariance(clusters) + self.clip * (1 - 1 / SESSION_CLIPS)

    def chain_view(self, clusters: np.ndarray) -> np.ndarray:
        """The recordings in axes where the clusters are round, weighted by how chains differ."""
        axes = wiener_axes(self.priors.chain, self.within_chain(clusters))
        return ((self.vectors - self.vectors.mean(axis=0)) @ axes).astype(np.float32)

    def source_view(self, clusters: np.ndarray) -> np.ndarray:
        """The session view, if `clusters` were the sessions."""
        clip = clip_covariance(self.vectors, clusters, self.priors)
        return session_view(self.vectors, clip, self.priors).astype(np.float32)

    def settle(self, clusters: np.ndarray) -> np.ndarray:
        return settle(self.chain_view, clusters)
