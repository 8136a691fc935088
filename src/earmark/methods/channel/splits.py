"""Might a cluster be two phones that differ less than its voices do?

The tree cannot find those, since its sessions follow the voice. They show as two modes along one
direction, through all of the cluster's voices.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from earmark.methods.channel.case import Case
from earmark.methods.channel.cepstra import filter_shape
from earmark.methods.channel.spectra import HZ
from earmark.methods.channel.weights import Evidence

FEWEST = 8  # recordings on each side
PRIOR_RECORDINGS = 200  # the prior covariance counts for this many of the cluster's own
MOST_RECORDINGS = 200  # beyond these, a small departure from one mode is no more telling
STEPS = 20  # of EM
DIRECTIONS = 3  # a cluster's widest, along which two modes are sought
TURNS = 4  # of such a direction toward the line between its modes


class Split(NamedTuple):
    side: np.ndarray  # for each recording, the chance that it is of the second mode
    evidence: Evidence


def _two_modes(values: np.ndarray) -> tuple[np.ndarray, float, float]:
    """A mixture of two Gaussians of one variance, by EM: each value's chance of the higher mode,
    the gap between the modes, and the log-likelihood per value over that of one Gaussian."""
    side = (values > values.mean()).astype(float)
    for _ in range(STEPS):
        share = np.clip(side.mean(), 0.01, 0.99)
        low, high = (np.average(values, weights=w + 1e-9) for w in (1 - side, side))
        variance = np.mean(side * (values - high) ** 2 + (1 - side) * (values - low) ** 2) + 1e-6
        below, above = (
            np.log(weight) - (values - mode) ** 2 / (2 * variance)
            for weight, mode in ((1 - share, low), (share, high))
        )
        side = expit(above - below)
    gain = np.logaddexp(below, above).mean() + (1 + np.log((values.var() + 1e-6) / variance)) / 2
    return side, high - low, max(gain, 0)


def _split(values: np.ndarray) -> Split | None:
    """None where either side would be too small to tell."""
    side, gap, gain = _two_modes(values)
    if min((side > 0.5).sum(), (side < 0.5).sum()) < FEWEST:
        return None
    size = min(len(values), MOST_RECORDINGS)
    evidence = {"gap": np.log1p(gap), "two modes": np.log1p(gain * size), "size": np.log(size)}
    return Split(side, evidence)


def _by_tilt(case: Case, members: np.ndarray) -> Split | None:
    """Two real phones side by side can differ by a tilt alone. Voices tilt a spectrum too, but a
    phone tilts the floor and the voice alike, which a matched filter measures."""
    within = case.vectors[members] - case.vectors[members].mean(axis=0)
    shape = filter_shape(HZ / HZ[-1], case.bands)
    scatter = within.T @ within * min(MOST_RECORDINGS / len(members), 1)
    matched = np.linalg.solve(
        scatter + PRIOR_RECORDINGS * (case.priors.session + case.priors.clip), shape
    )
    return _split(within @ matched / (shape @ matched))  # dB over 8 kHz


def _by_shape(view: np.ndarray) -> Split | None:
    """Along a direction in which the cluster is wider than the case's other clusters are."""
    view = view - view.mean(axis=0)
    splits = []
    for direction in np.linalg.eigh(view.T @ view)[1].T[-DIRECTIONS:]:
        for _ in range(TURNS):
            direction = (view @ direction > 0) @ view
            direction /= np.linalg.norm(direction) + 1e-12
        splits.append(_split(view @ direction))
    return max(filter(None, splits), key=lambda split: split.evidence["two modes"], default=None)


def candidates(case: Case, clusters: np.ndarray) -> Iterator[tuple[np.ndarray, dict[str, Split]]]:
    """The rows of each cluster that could be split, and each way to split it."""
    view = case.chain_view(clusters).astype(float)
    for cluster in np.flatnonzero(np.bincount(clusters) >= 2 * FEWEST):
        members = np.flatnonzero(clusters == cluster)
        ways = {"tilt split": _by_tilt(case, members), "shape split": _by_shape(view[members])}
        if found := {name: split for name, split in ways.items() if split}:
            yield members, found
