"""Scores for recordings that the search never saw: against each other, or against known phones.

Both are two-covariance PLDA with Student's t for the Gaussian, in axes where recordings of one
phone have unit variance.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.fft
from scipy.special import expit, softmax

from earmark.methods.channel.cepstra import (
    BANDS,
    LEVELS,
    bands_held,
    cepstra,
    filter_shape,
    levels,
    transform,
)
from earmark.methods.channel.method import THIN, is_coarse, is_thin, usual_bands
from earmark.methods.channel.metric import discriminants, means, renumber, residuals, tapered
from earmark.methods.channel.spectra import BINS, Measures
from earmark.methods.channel.weights import Priors, shipped

PRIOR_RECORDINGS = 150  # the prior covariance within a phone counts for this many recordings
PRIOR_PHONES = 8  # and the prior mean and covariance between phones for this many phones
BETWEEN_TAPER = 0.5  # see `metric.tapered`
FREEDOM = 10  # degrees of freedom of Student's t

# A few hundred chains cannot show every way in which two differ, so the prior between phones is a
# share of the fitted one plus a random smooth filter, and a random colour of the phone's own noise.
FITTED_SHARE, OWN_NOISE_SHARE = 0.5, 0.2
FILTER_DB = np.hypot(22 / (1 + (np.arange(128) / 5) ** 1.5), 0.22)  # of each cosine term

# The log-odds that a recording is from a known phone, by logistic regression on its best score
# and on the log of its misfit to that phone, relative to the known recordings' own.
KNOWN_BIAS, SCORE_WEIGHT, MISFIT_WEIGHT = 0.9, 0.21, -2.1
PRIOR_MISFITS = 10  # the misfit that the model expects counts for this many recordings
TEMPER = 2.0  # of the scores, where known phones compete
SUREST = 0.999
NARROWER, OTHER_DEPTH = "a narrower band", "another bit depth"


class Components(NamedTuple):
    """A recording's vector is `mean` plus an effect of its phone, plus one of its own."""

    mean: np.ndarray
    between: np.ndarray
    within: np.ndarray

    @classmethod
    def learn(cls, vectors: np.ndarray, phones: np.ndarray, priors: Priors, trust: int) -> Self:
        """The posterior means under conjugate priors. There may be no vectors. The prior within a
        phone counts for `trust` recordings."""
        usual = priors.session + priors.clip
        if not len(vectors):
            return cls(priors.mean, priors.chain, usual)
        phones = renumber(phones)
        own, centres = residuals(vectors, phones), means(vectors, phones)
        mean = (centres.sum(axis=0) + priors.mean) / (len(centres) + 1)
        between = tapered((centres - mean).T @ (centres - mean), priors.orders, BETWEEN_TAPER)
        return cls(
            mean,
            (between + PRIOR_PHONES * priors.chain) / (len(centres) + PRIOR_PHONES),
            (own.T @ own + trust * usual) / (len(own) - len(centres) + trust),
        )


@cache
def _filter_covariance(bands: int) -> np.ndarray:
    curves = FILTER_DB[:, None] * scipy.fft.idct(np.eye(len(FILTER_DB), BINS), norm="ortho")
    filters = np.array([filter_shape(curve, bands) for curve in curves])
    floor, _, quiet = transform(bands)[: 3 * BINS].reshape(3, BINS, -1)
    noises = curves @ (floor + quiet)
    return filters.T @ filters + OWN_NOISE_SHARE * noises.T @ noises


def usual_depths(measures: Measures) -> list[bool]:
    """Whether most of the recordings are coarsely quantised, as the one depth that is taken."""
    return [bool(2 * is_coarse(measures).sum() > len(measures.step))]


def shortfalls(measures: Measures, bands: int, depths: list[bool]) -> np.ndarray:
    """For each recording, what it has in place of these `bands` and `depths`, or ""."""
    lacks = [bands_held(measures) < bands, ~np.isin(is_coarse(measures), depths)]
    return np.select(lacks, [NARROWER, OTHER_DEPTH], "")


def _log_ratio(apart: np.ndarray, together: np.ndarray, size: int) -> np.ndarray:
    """Of two t densities in `size` dimensions, from the squared distance under each, and but for
    their determinants."""
    return (size + FREEDOM) / 2 * np.log((FREEDOM + apart) / (FREEDOM + together))


@dataclass(frozen=True)
class Scorer:
    axes: np.ndarray  # (LEVELS, axes)
    origin: np.ndarray  # (axes,)
    variances: np.ndarray  # between phones, along each axis

    @classmethod
    def learn(
        cls,
        measures: Measures,
        phones: np.ndarray,
        bands: int | None = None,
        trust: int = PRIOR_RECORDINGS,
    ) -> Self:
        """The method's priors, updated by recordings of known phones; by default on their usual
        band."""
        bands = bands or usual_bands(measures)
        return cls._fit(cepstra(measures, bands), phones, bands, trust)

    @classmethod
    def untrained(cls, bands: int = BANDS) -> Self:
        """From the priors alone."""
        return cls._fit(np.zeros((0, LEVELS)), np.zeros(0, int), bands, PRIOR_RECORDINGS)

    @classmethod
    def _fit(cls, vectors: np.ndarray, phones: np.ndarray, bands: int, trust: int) -> Self:
        priors = shipped().priors.on(bands)
        priors = priors._replace(chain=FITTED_SHARE * priors.chain + _filter_covariance(bands))
        mean, between, within = Components.learn(vectors, phones, priors, trust)
        axes, variances = discriminants(between, within)
        return cls((transform(bands) @ axes).astype(np.float32), mean @ axes, variances)

    def project(self, measures: Measures) -> np.ndarray:
        return levels(measures) @ self.axes.astype(float) - self.origin

    def pair_scores(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The model's log-odds that two projected recordings share a phone."""
        alone, paired = 1 + self.variances, 1 + 2 * self.variances
        apart = np.add.outer(rows**2 @ (1 / alone), columns**2 @ (1 / alone))
        together = np.add.outer(rows**2 @ (alone / paired), columns**2 @ (alone / paired))
        together -= 2 * (rows * self.variances / paired) @ columns.T
        return _log_ratio(apart, together, 2 * len(alone)) + np.log(alone**2 / paired).sum() / 2

    def phone_scores(
        self, points: np.ndarray, centres: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        """The model's log-odds of each known phone against a new one, shape (points, phones)."""
        doubt = self.variances / (1 + sizes[:, None] * self.variances)
        expected, precision = centres * doubt * sizes[:, None], 1 / (1 + doubt)
        together = points**2 @ precision.T - 2 * points @ (expected * precision).T
        together += np.vecdot(expected**2, precision)
        apart = points**2 @ (1 / (1 + self.variances))
        volume = np.log((1 + self.variances) * precision).sum(axis=1) / 2
        return _log_ratio(apart[:, None], together, len(self.variances)) + volume

    def misfits(self, gaps: np.ndarray) -> np.ndarray:
        """The mean square of each gap, weighted toward the axes where phones differ."""
        weights = self.variances / (1 + self.variances)
        return gaps**2 @ weights / weights.sum()


@dataclass(frozen=True)
class KnownPhones:
    scorer: Scorer
    clusters: np.ndarray
    centres: np.ndarray
    sizes: np.ndarray
    bands: int  # that a recording must hold
    depths: list[bool]  # whether it may be coarsely quantised, finely, or either
    misfit: float  # of a known recording to its phone, on average

    @classmethod
    def learn(cls, measures: Measures, clusters: np.ndarray) -> Self:
        """Unassigned recordings are left out, and so is a narrowband minority."""
        bands = usual_bands(measures)
        usable = (clusters >= 0) & (bands_held(measures) >= bands)
        kept = measures.take(usable)
        names, codes, sizes = np.unique(clusters[usable], return_inverse=True, return_counts=True)
        scorer = Scorer.learn(kept, codes, bands)
        points = scorer.project(kept)
        centres = means(points, codes) if len(names) else points
        scatter = scorer.misfits(points - centres[codes]).sum() + PRIOR_MISFITS
        misfit = float(scatter / (len(points) - len(names) + PRIOR_MISFITS))
        return cls(scorer, names, centres, sizes, bands, usual_depths(measures), misfit)

    def notes(self, measures: Measures) -> np.ndarray:
        """Why each recording cannot be compared with the known phones, or ""."""
        found = shortfalls(measures, self.bands, self.depths).tolist()
        notes = [x and f"not compared: {x} than the model's recordings" for x in found]
        return np.where(is_thin(measures), THIN, notes)

    def chances(self, points: np.ndarray) -> np.ndarray:
        """That each projected recording is from each known phone, shape (points, phones)."""
        scores = self.scorer.phone_scores(points, self.centres, self.sizes)
        best = scores.argmax(axis=1)
        misfits = self.scorer.misfits(points - self.centres[best]) / (1 + 1 / self.sizes[best])
        log_odds = KNOWN_BIAS + SCORE_WEIGHT * scores.max(axis=1)
        log_odds += MISFIT_WEIGHT * np.log(misfits / self.misfit + np.finfo(float).tiny)
        return expit(log_odds)[:, None] * softmax(scores / TEMPER, axis=1)

    def assign(self, measures: Measures) -> tuple[np.ndarray, np.ndarray]:
        """Each recording's cluster (-1 for none), and the chance that it is from the likeliest."""
        count = len(measures.level)
        if not len(self.clusters):
            return np.full(count, -1), np.zeros(count)
        chances = self.chances(self.scorer.project(measures))
        chance = np.minimum(chances.max(axis=1), SUREST) * (self.notes(measures) == "")
        return np.where(chance > 0.5, self.clusters[chances.argmax(axis=1)], -1), chance

    def stored(self) -> dict[str, Any]:
        return vars(self.scorer) | {name: x for name, x in vars(self).items() if name != "scorer"}
