"""The space in which a grouping's clusters are round: what varies within them is shrunk."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg
import scipy.sparse

from earmark.methods.channel.cepstra import BETWEEN_PRIOR, ORDER, SIZE, WITHIN_PRIOR

PRIOR_RECORDINGS = 60  # the prior counts for this many
RIDGE = 0.7
VIEW_AXES = 64
ALONE = 1.2  # a lone recording joins a cluster that it misfits by less than this times the usual
STIFFNESS = 5  # the inverse variance of how strongly a recording shows its phone
LOUDNESS_DOUBT = 10  # extra variance along whatever goes with the floor's depth, the first term
_GAPS = np.subtract.outer(*[np.tile(ORDER, 2)] * 2)
DAMPING = 0.7 + 0.3 * np.exp(-0.5 * (_GAPS / 10) ** 2)  # of covariances between distant terms
PHONE_SHAPES = scipy.linalg.cholesky(BETWEEN_PRIOR)


def renumber(clusters: np.ndarray) -> np.ndarray:
    return (np.cumsum(np.bincount(clusters) > 0) - 1)[clusters]


def means(values: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The mean row of each cluster. Clusters are numbered from 0 with none empty."""
    shares = (1 / np.bincount(clusters))[clusters].astype(values.dtype)
    return scipy.sparse.csc_array((shares, clusters, np.arange(len(clusters) + 1))) @ values


def distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Squared, between all rows of the two."""
    found = rows @ (-2 * columns.T)
    found += np.vecdot(rows, rows)[:, None]
    found += np.vecdot(columns, columns)
    return np.maximum(found, 0, out=found)


@dataclass
class Fit:
    """A grouping of `points`, which are centred vectors times `whitener`."""

    clusters: np.ndarray
    sizes: np.ndarray
    whitener: np.ndarray
    points: np.ndarray
    centres: np.ndarray

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.points - self.centres[self.clusters]

    @cached_property
    def misfits(self) -> np.ndarray:
        """Each point's squared distance from the centre of the rest of its cluster."""
        sizes = self.sizes[self.clusters]
        return np.vecdot(self.residuals, self.residuals) * (sizes / np.maximum(sizes - 1, 1)) ** 2

    @cached_property
    def usual_misfit(self) -> float:
        grouped = self.misfits[self.sizes[self.clusters] > 1]
        return float(np.median(grouped)) if len(grouped) else 0.0

    def fair_distances(self) -> np.ndarray:
        """From each point to each cluster without that point, less the noise of the centres."""
        noise, others = self.usual_misfit, self.sizes[self.clusters] - 1
        found = distances(self.points, self.centres) - (noise / self.sizes).astype(np.float32)
        own = np.where(others, self.misfits - noise / np.maximum(others, 1), ALONE * noise)
        found[np.arange(len(found)), self.clusters] = own
        return found

    def reassigned(self) -> np.ndarray:
        """Each point to its nearest cluster, though it may show that phone more or less strongly.

        Otherwise faint recordings of all phones gather in whichever cluster is nearest the middle.
        """
        middle = self.centres.mean(axis=0, keepdims=True)
        reach = distances(middle, self.centres)
        along = (distances(self.points, middle) + reach - self.fair_distances()) / 2
        strength = np.clip((along + STIFFNESS) / (reach + STIFFNESS), 0.2, 2)
        cost = strength * (strength * reach - 2 * along) + STIFFNESS * (strength - 1) ** 2
        return renumber(cost.argmin(axis=1))

    def likelihood(self) -> float:
        """Per recording, up to a constant."""
        shares = self.sizes / self.sizes.sum()
        return float(np.log(np.diag(self.whitener)).sum() + shares @ np.log(shares))

    def phone_axes(self, prior: float, seen: float) -> tuple[np.ndarray, np.ndarray]:
        """Variances between phones, ascending, and their axes: a mix of the prior and the seen."""
        shapes, shares = PHONE_SHAPES @ self.whitener, self.sizes / self.sizes.sum()
        centred = self.centres - shares @ self.centres
        between = prior * shapes.T @ shapes + seen * (centred.T * shares) @ centred
        variances, axes = np.linalg.eigh(between)
        return np.maximum(variances, 0), axes

    def phone_view(self) -> np.ndarray:
        """The points along the axes where phones differ more than their recordings do."""
        variances, axes = self.phone_axes(prior=0.03, seen=0.3)
        weighted = axes * np.sqrt(variances / (1 + variances))
        return self.points @ weighted[:, -VIEW_AXES:].astype(np.float32)


class Cloud:
    """Recordings' vectors, ready for many fits."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.mean = vectors.mean(axis=0, dtype=float).astype(np.float32)
        self.vectors = vectors - self.mean
        blocks = (block.astype(float) for block in np.array_split(self.vectors, 8))
        self._scatter = sum(block.T @ block for block in blocks)

    def __len__(self) -> int:
        return len(self.vectors)

    def fit(self, clusters: np.ndarray, ridge: float = RIDGE) -> Fit:
        """A larger `ridge` gives less weight to fine detail."""
        sizes, centres = np.bincount(clusters), means(self.vectors, clusters).astype(float)
        scatter = DAMPING * (self._scatter - (centres.T * sizes) @ centres)
        weight = len(self) - len(sizes) + PRIOR_RECORDINGS
        within = (scatter + PRIOR_RECORDINGS * WITHIN_PRIOR) / weight + ridge * np.eye(SIZE)
        within += LOUDNESS_DOUBT * np.outer(within[0], within[0]) / within[0, 0]
        root = scipy.linalg.cholesky(within, check_finite=False)
        whitener = scipy.linalg.lapack.dtrtri(root)[0].astype(np.float32)
        centres = (centres @ whitener).astype(np.float32)
        return Fit(clusters, sizes, whitener, self.vectors @ whitener, centres)

    def settle(
        self, clusters: np.ndarray, passes: int, ridge: float = RIDGE, least: int = 1
    ) -> Fit:
        """Move points to their nearest cluster and refit, while `least` clusters remain."""
        fit = self.fit(clusters, ridge)
        for _ in range(passes):
            moved = fit.reassigned()
            if np.array_equal(moved, fit.clusters) or moved.max() + 1 < least:
                break
            fit = self.fit(moved, ridge)
        return fit
