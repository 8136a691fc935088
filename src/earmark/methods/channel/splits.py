"""Might a cluster be two similar phones that the same people use?

The tree can miss those, as its sessions follow the voice where voices differ more than phones do.
They show as two modes along one direction, which cut across the voices.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from earmark.methods.channel.case import Case
from earmark.methods.channel.cepstra import filter_shape
from earmark.methods.channel.evidence import common_shift
from earmark.methods.channel.metric import means, residuals, tapered, wiener_axes
from earmark.methods.channel.sessions import CASE_TAPER
from earmark.methods.channel.spectra import HZ

FEWEST = 8  # recordings on each side
TILT_PRIOR, SHAPE_PRIOR = 200, 60  # the prior covariance counts for this many recordings
TILT_LARGE, SHAPE_LARGE = 60, 200  # recordings on a side, beyond which it is no more telling
STEPS = 20  # of EM
DIRECTIONS = 2
TURNS = 4  # of such a direction toward the line between its modes
LEAST_GAIN = 0.02  # in log-likelihood per recording
LEAST_PITCH_GAP = 0.2  # in the cluster's standard deviations


class Split(NamedTuple):
    side: np.ndarray  # for each recording, the chance that it is of the second mode
    evidence: dict[str, np.ndarray]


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


def _split(values: np.ndarray, pitch: np.ndarray, large: int) -> Split | None:
    """None where either side would be too small to tell."""
    side, gap, gain = _two_modes(values)
    high = side > 0.5
    if (smaller := min(high.sum(), (~high).sum())) < FEWEST:
        return None
    pitch_gap = abs(pitch[high].mean() - pitch[~high].mean()) / (pitch.std() + 1e-6)
    evidence = {
        "gap": np.log1p(gap),
        "two modes": np.log(gain + LEAST_GAIN),
        "smaller size": np.log(min(smaller, large)),
        "pitch gap": np.log(pitch_gap + LEAST_PITCH_GAP),
    }
    return Split(side, evidence)


def _by_tilt(case: Case, within: np.ndarray, pitch: np.ndarray) -> Split | None:
    """Two real phones side by side can differ by a tilt alone. Voices tilt a spectrum too, but a
    phone tilts the floor and the voice alike, which a matched filter measures."""
    shape = filter_shape(HZ / HZ[-1], case.bands)
    scatter = within.T @ within * min(TILT_PRIOR / len(within), 1)
    prior = TILT_PRIOR * (case.priors.session + case.priors.clip)
    matched = np.linalg.solve(scatter + prior, shape)
    return _split(within @ matched / (shape @ matched), pitch, TILT_LARGE)  # dB over 8 kHz


def _by_shape(view: np.ndarray, pitch: np.ndarray) -> Split | None:
    """Along the directions in which the cluster is widest."""
    splits = []
    for direction in np.linalg.eigh(view.T @ view)[1].T[-DIRECTIONS:]:
        for _ in range(TURNS):
            direction = (view @ direction > 0) @ view
            direction /= np.linalg.norm(direction) + 1e-12
        splits.append(_split(view @ direction, pitch, SHAPE_LARGE))
    return max(filter(None, splits), key=lambda split: split.evidence["two modes"], default=None)


def candidates(
    case: Case, clusters: np.ndarray, tried: Iterable[int]
) -> Iterator[tuple[np.ndarray, dict[str, Split]]]:
    """The rows of each cluster `tried` that could be split, and each way to split it."""
    priors, within = case.priors, residuals(case.vectors, clusters)
    scatter = within.T @ within
    for cluster in np.intersect1d(list(tried), np.flatnonzero(np.bincount(clusters) >= 2 * FEWEST)):
        members = np.flatnonzero(clusters == cluster)
        own, pitch = within[members], case.pitch[members]
        ways = {"tilt": _by_tilt(case, own, pitch)}
        # Only the other clusters can show what voices and places do: its own width hides the gap.
        if (seen := len(within) - len(own) - clusters.max()) >= 2 * FEWEST:
            others = tapered(scatter - own.T @ own, priors.orders, CASE_TAPER)
            others = (others + SHAPE_PRIOR * (priors.session + priors.clip)) / (seen + SHAPE_PRIOR)
            ways["shape"] = _by_shape(own @ wiener_axes(priors.chain, others), pitch)
        if split := ways.get("shape"):
            sides = means(own, (split.side > 0.5).astype(int))
            split.evidence["common shift"] = common_shift(case, sides)[0, 1]
        if found := {name: split for name, split in ways.items() if split}:
            yield members, found
