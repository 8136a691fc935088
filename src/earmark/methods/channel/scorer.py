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
from scipy.special import expit, logit, softmax

from earmark.methods.channel.cepstra import (
    EDGES,
    LEVELS,
    RESAMPLED,
    TELEPHONE,
    bands_held,
    cepstra,
    filter_shape,
    levels,
    transform,
)
from earmark.methods.channel.method import THIN, is_coarse, is_thin
from earmark.methods.channel.metric import discriminants, means, renumber, residuals, tapered
from earmark.methods.channel.spectra import BINS, HZ, Measures, MeasureTable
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
SPEECH_HZ = (100, 3300)
# Added noise resembles whichever phone has a floor of its colour. So the log-odds of a placing fall
# for each dB of headroom under CLEAR_DB, or under the known recordings' mean less USUAL_DB.
CLEAR_DB, USUAL_DB, NOISE_WEIGHT = 19.0, 1.0, 1.0
NARROWER, OTHER_DEPTH = "a narrower band", "another bit depth"
MIRROR_BINS = slice(24, 120)  # 750 to 3,750 Hz, whose images lie as far under 8 kHz
MIRRORED = 0.75  # correlation: about 0 in a wideband recording, and over 0.9 with images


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


def _is_mirrored(measures: Measures) -> np.ndarray:
    """Made at 8 kHz and upsampled by interpolating or repeating samples: the detail of the spectrum
    above 4 kHz is then a mirror image of that below. No filter alters this, as it cancels between
    the two spectra."""
    depth = measures.spectra[:, 1] - measures.spectra[:, 0]
    below, above = (np.diff(x)[:, MIRROR_BINS] for x in (depth, depth[:, ::-1]))
    sizes = np.linalg.norm(below, axis=1) * np.linalg.norm(above, axis=1)
    return np.vecdot(below, above) > MIRRORED * sizes


def usable_bands(measures: MeasureTable) -> np.ndarray:
    """How many bands of each recording may be scored. Those above RESAMPLED tell its sample rate
    and format rather than its phone."""
    return measures.apply(
        lambda part: np.where(_is_mirrored(part), TELEPHONE, bands_held(part).clip(max=RESAMPLED))
    )


def scored_bands(measures: MeasureTable) -> int:
    """The widest band that is usable in at least half of the recordings."""
    usable = usable_bands(measures)
    return int(np.quantile(usable, 0.5, method="higher")) if len(usable) else RESAMPLED


def headroom_weights() -> np.ndarray:
    """From `levels` to a recording's headroom: how far its upper spectrum lies over its floor, in
    dB over SPEECH_HZ. Steady noise alone has about 12."""
    inside = (SPEECH_HZ[0] <= HZ) & (SPEECH_HZ[1] > HZ)
    weights = inside / np.repeat(np.diff(EDGES), np.diff(EDGES))  # each band counts once
    return np.r_[-weights, weights, np.zeros(LEVELS - 2 * BINS)] / weights.sum()


def usual_depths(measures: MeasureTable) -> list[bool]:
    """Whether most of the recordings are coarsely quantised, as the one depth that is taken."""
    return [bool(2 * is_coarse(measures).sum() > len(measures.step))]


def shortfalls(measures: Measures, bands: int, depths: list[bool]) -> np.ndarray:
    """For each recording, what it has in place of these `bands` and `depths`, or ""."""
    is_narrow = usable_bands(measures) < min(bands, RESAMPLED)
    return np.select(
        [is_narrow, ~np.isin(is_coarse(measures), depths)], [NARROWER, OTHER_DEPTH], ""
    )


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
        measures: MeasureTable,
        phones: np.ndarray,
        bands: int | None = None,
        trust: int = PRIOR_RECORDINGS,
    ) -> Self:
        """The method's priors, updated by recordings of known phones; by default on their usual
        band."""
        bands = bands or scored_bands(measures)
        return cls._fit(cepstra(measures, bands), phones, bands, trust)

    @classmethod
    def untrained(cls, bands: int = RESAMPLED) -> Self:
        """From the priors alone."""
        return cls._fit(np.zeros((0, LEVELS)), np.zeros(0, int), bands, PRIOR_RECORDINGS)

    @classmethod
    def _fit(cls, vectors: np.ndarray, phones: np.ndarray, bands: int, trust: int) -> Self:
        priors = shipped().priors.on(bands)
        priors = priors._replace(chain=FITTED_SHARE * priors.chain + _filter_covariance(bands))
        mean, between, within = Components.learn(vectors, phones, priors, trust)
        axes, variances = discriminants(between, within)
        return cls((transform(bands) @ axes).astype(np.float32), mean @ axes, variances)

    def project(self, measures: MeasureTable) -> np.ndarray:
        return measures.apply(lambda part: levels(part) @ self.axes.astype(float) - self.origin)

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
    def learn(cls, measures: MeasureTable, clusters: np.ndarray) -> Self:
        """Unassigned recordings are left out, and so is a narrowband minority."""
        bands = scored_bands(measures)
        usable = (clusters >= 0) & (usable_bands(measures) >= bands)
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

    def _noise_penalty(self, measures: Measures) -> np.ndarray:
        """In log-odds. The known recordings' headroom is linear in their centres."""
        weights = headroom_weights()
        centre = np.average(self.centres, axis=0, weights=self.sizes) + self.scorer.origin
        usual = centre @ np.linalg.lstsq(self.scorer.axes.astype(float), weights)[0]
        lack = min(CLEAR_DB, usual - USUAL_DB) - levels(measures) @ weights
        return NOISE_WEIGHT * np.maximum(lack, 0)

    def assign(self, measures: Measures) -> tuple[np.ndarray, np.ndarray]:
        """Each recording's cluster (-1 for none), and the chance that it is from the likeliest."""
        count = len(measures.level)
        if not len(self.clusters):
            return np.full(count, -1), np.zeros(count)
        chances = self.chances(self.scorer.project(measures))
        chance = expit(logit(chances.max(axis=1)) - self._noise_penalty(measures))
        chance = np.minimum(chance, SUREST) * (self.notes(measures) == "")
        return np.where(chance > 0.5, self.clusters[chances.argmax(axis=1)], -1), chance

    def stored(self) -> dict[str, Any]:
        return vars(self.scorer) | {name: x for name, x in vars(self).items() if name != "scorer"}
