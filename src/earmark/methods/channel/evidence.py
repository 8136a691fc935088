"""What tells whether two clusters are one chain."""

from __future__ import annotations

import numpy as np

from earmark.methods.channel.case import Case
from earmark.methods.channel.cepstra import layout
from earmark.methods.channel.metric import discriminants, distances, means, residuals
from earmark.methods.channel.weights import Evidence

BROAD = 12  # terms below this order are resonances and tilt
FINE = 32  # and from there to this one, a voice's harmonics and formants
LEAST_GAP = 1e-3  # keeps the logarithm of a relative squared gap finite
LEAST_SESSION_GAP = 0.1  # in clip variances: a smaller gap cannot be told from none
LEAST_PITCH_GAP = 0.05  # octaves
LINKAGE = {  # the gap between chains against that elsewhere; as in Ward's cost, small pairs first
    "chain gap": 1,
    "other gap": -0.7,
    "session gap": 0.6,
    "mean floor gap": 0.25,
    "clip noise": -0.4,
}


def _log_gaps(centres: np.ndarray) -> np.ndarray:
    return np.log(distances(centres, centres) + LEAST_GAP)


class Pairs:
    """Weighs all pairs of clusters, for any grouping of one case."""

    def __init__(self, case: Case) -> None:
        self.case = case
        names, orders = layout(case.bands)

        def shape(name: str, first: int, last: int) -> np.ndarray:
            """Some terms of one spectrum, in units of how far chains differ in each."""
            kept = (names == name) & (orders >= first) & (orders < last)
            return case.vectors[:, kept] / np.sqrt(np.diag(case.priors.chain)[kept] * kept.sum())

        self.shapes = {
            "floor gap": shape("floor", 1, BROAD),
            "upper gap": shape("upper", 1, BROAD),
            "harmonics gap": shape("upper", BROAD, FINE),
        }
        within = residuals(case.session_view, case.sessions)
        free = len(within) - case.sessions.max()
        self.session_view = case.session_view / np.sqrt((np.vdot(within, within) + 1) / free)

        # Of single sessions, so that it does not shrink as clusters grow.
        sizes = np.bincount(case.sessions)
        self.floors = _log_gaps(means(self.shapes["floor gap"], case.sessions))
        self.apart = 1 - np.eye(len(sizes))
        self.spread = (
            sizes @ (self.floors * self.apart) @ sizes / max(sizes @ self.apart @ sizes, 1)
        )

    def __call__(self, clusters: np.ndarray) -> Evidence:
        """Logarithms, each of shape (clusters, clusters) or a single value."""
        case, sizes = self.case, np.bincount(clusters)
        noise, shares = np.add.outer(1 / sizes, 1 / sizes), sizes / sizes.sum()
        axes, ratios = discriminants(case.priors.chain, case.session_covariance(clusters))
        centres = (means(case.vectors, clusters) - case.priors.mean) @ axes
        telling = ratios / (1 + ratios)
        gap = _log_gaps(centres * np.sqrt(telling / telling.sum()))
        usual = (gap @ shares - np.diag(gap) * shares) / np.maximum(1 - shares, 1e-9)
        directions = centres / np.sqrt(1 + ratios)
        sessions, pitch = means(self.session_view, clusters), means(case.pitch, clusters)
        table = np.zeros((len(sizes), len(self.floors)))
        np.add.at(table, (clusters, case.sessions), 1 / sizes[clusters])
        purity = np.vecdot(table, table)
        return {
            "chain gap": gap,
            "other gap": _log_gaps(centres * np.sqrt((1 - telling) / (1 - telling).sum())),
            "usual gap": np.add.outer(usual, usual) / 2,
            "angle": _log_gaps(directions / np.linalg.norm(directions, axis=1, keepdims=True)),
            "session gap": np.log(
                np.maximum(distances(sessions, sessions) - noise, 0) + LEAST_SESSION_GAP
            ),
            **{name: _log_gaps(means(view, clusters)) for name, view in self.shapes.items()},
            "mean floor gap": table @ self.floors @ table.T,
            "pitch gap": np.log(np.abs(np.subtract.outer(pitch, pitch)) + LEAST_PITCH_GAP),
            "clip noise": np.log(noise),
            "session noise": np.log(np.add.outer(purity, purity)),
            "larger size": np.log(np.maximum.outer(sizes, sizes)),
            "clusters": np.log(len(sizes)),
            "case spread": self.spread,
        }


def linkage(evidence: Evidence) -> np.ndarray:
    """Which pair to join first, lowest first. It orders the mergers, and decides none."""
    return np.sum([weight * evidence[name] for name, weight in LINKAGE.items()], axis=0)
