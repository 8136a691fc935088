"""What tells whether two clusters are one chain."""

from __future__ import annotations

from functools import cache

import numpy as np

from earmark.methods.channel.case import Case
from earmark.methods.channel.cepstra import filter_shape, layout
from earmark.methods.channel.metric import discriminants, distances, means, residuals
from earmark.methods.channel.sessions import BROAD, MANY
from earmark.methods.channel.spectra import HZ
from earmark.methods.channel.weights import Evidence

FINE = (12, 32)  # orders of the terms that hold a voice's formants and harmonics
RESONANCES = (3, 24)  # where the floor and the upper spectrum are compared with each other
RESONANCE_HZ, RESONANCE_DB = 150, 4  # the width and the deviation of a random filter's ripple
LEAST_GAP = 1e-3  # keeps the logarithm of a relative squared gap finite
LEAST_SESSION_GAP = 0.1  # in clip variances: a smaller gap cannot be told from none
LEAST_PITCH_GAP = 0.05  # octaves
LINKAGE = {  # the gap between chains against that elsewhere; as in Ward's cost, small pairs first
    "chain gap": 1,
    "other gap": -0.7,
    "session gap": 0.6,
    "floor gap": 0.25,
    "clip noise": -0.4,
    "fewness": 1,  # but not single recordings, as a stranger would then lie inside a phone's branch
}


@cache
def _filter_covariance(bands: int) -> np.ndarray:
    """How vectors vary under a random linear filter and nothing else: a Gaussian process in dB."""
    bumps = np.exp(-0.5 * (np.subtract.outer(HZ, HZ) / RESONANCE_HZ) ** 2)
    bumps *= RESONANCE_DB / np.linalg.norm(bumps[len(HZ) // 2])
    shapes = np.array([filter_shape(bump, bands) for bump in bumps])
    return shapes.T @ shapes


def _log_gaps(centres: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Of the squared distances, or of their weighted means over the columns."""
    scaled = centres if weights is None else centres * np.sqrt(weights / weights.sum())
    return np.log(distances(scaled, scaled) + LEAST_GAP)


def common_shift(case: Case, centres: np.ndarray) -> np.ndarray:
    """For each pair of mean vectors: the cosine between their floors' difference and their upper
    spectra's. A chain shifts both alike; a place shifts the floor, and a voice the upper one."""
    floor, upper = (_terms(case, name, *RESONANCES) for name in ("floor", "upper"))
    deviations = np.sqrt(np.diag(case.priors.chain))[floor]
    one, other = (
        centres[:, floor] / deviations,
        centres[:, upper[0] :][:, : len(floor)] / deviations,
    )
    products = one @ other.T
    shared = np.add.outer(np.diag(products), np.diag(products)) - products - products.T
    return shared / np.sqrt(distances(one, one) * distances(other, other) + LEAST_GAP**2)


def _terms(case: Case, spectrum: str, first: int, last: int) -> np.ndarray:
    names, orders = layout(case.bands)
    return np.flatnonzero((names == spectrum) & (orders >= first) & (orders < last))


def _shape(case: Case, spectrum: str, first: int, last: int) -> np.ndarray:
    """Some terms of one spectrum, scaled so that their variances between chains add up to 1."""
    kept = _terms(case, spectrum, first, last)
    return case.vectors[:, kept] / np.sqrt(np.diag(case.priors.chain)[kept] * len(kept))


def floor_shape(case: Case) -> np.ndarray:
    """The floor's broad shape, which a real chain keeps best from voice to voice."""
    return _shape(case, "floor", *BROAD)


class Pairs:
    """Weighs all pairs of clusters, for any grouping of one case."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.upper, self.harmonics = _shape(case, "upper", *BROAD), _shape(case, "upper", *FINE)
        self.floor_gaps = _log_gaps(means(floor_shape(case), case.sessions))
        within = residuals(case.session_view, case.sessions)
        free = len(within) - case.sessions.max()
        self.session_view = case.session_view / np.sqrt((np.vdot(within, within) + 1) / free)

    def __call__(self, clusters: np.ndarray) -> Evidence:
        """Each value has shape (clusters, clusters), or is a single one. Gaps are logarithms."""
        case, sizes = self.case, np.bincount(clusters)
        noise, shares = np.add.outer(1 / sizes, 1 / sizes), sizes / sizes.sum()
        within = case.session_covariance(clusters)
        centres = means(case.vectors, clusters) - case.priors.mean
        axes, ratios = discriminants(case.priors.chain, within)
        filter_axes, filter_ratios = discriminants(_filter_covariance(case.bands), within)
        points = centres @ axes
        gap = _log_gaps(points, ratios / (1 + ratios))
        usual = (gap @ shares - np.diag(gap) * shares) / np.maximum(1 - shares, 1e-9)
        directions = points / np.sqrt(1 + ratios)
        sessions, pitch = means(self.session_view, clusters), means(case.pitch, clusters)
        session_gap = np.maximum(distances(sessions, sessions) - noise, 0)
        mixture = case.mixture(clusters)
        return {
            "chain gap": gap,
            "other gap": _log_gaps(points, 1 / (1 + ratios)),
            "usual gap": np.add.outer(usual, usual) / 2,
            "angle": _log_gaps(directions / np.linalg.norm(directions, axis=1, keepdims=True)),
            "filter gap": _log_gaps(centres @ filter_axes, filter_ratios / (1 + filter_ratios)),
            "common shift": common_shift(case, centres),
            "session gap": np.log(session_gap + LEAST_SESSION_GAP),
            "floor gap": mixture @ self.floor_gaps @ mixture.T,
            "upper gap": _log_gaps(means(self.upper, clusters)),
            "harmonics gap": _log_gaps(means(self.harmonics, clusters)),
            "pitch gap": np.log(np.abs(np.subtract.outer(pitch, pitch)) + LEAST_PITCH_GAP),
            "clip noise": np.log(noise),
            "fewness": noise / 2,
            "session size": np.log(len(clusters) / mixture.shape[1]),
            "recordings": np.log(min(len(clusters), MANY)),
            "larger size": np.log(np.maximum.outer(sizes, sizes)),
            "clusters": np.log(len(sizes)),
            "lateness": np.divide(1, len(sizes)),
        }


def linkage(evidence: Evidence) -> np.ndarray:
    """Which pair to join first, lowest first. It orders the mergers, and decides none."""
    return np.sum([weight * evidence[name] for name, weight in LINKAGE.items()], axis=0)
