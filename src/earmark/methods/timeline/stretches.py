"""Cut a recording wherever anything lasting changes: the chain, the voice or the noise."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.fft

from earmark.methods.channel.cepstra import BANDS, EDGES, TELEPHONE, bands_held, cepstra
from earmark.methods.channel.method import FAINTEST
from earmark.methods.channel.metric import discriminants, tapered
from earmark.methods.channel.spectra import (
    ACTIVE_DB,
    BLOCK,
    FULL_SCALE,
    HOP,
    TAPER,
    WINDOW,
    Measures,
    measure,
    stack,
)
from earmark.methods.channel.weights import Priors
from earmark.methods.frontend.frames import frame_blocks
from earmark.methods.samples import RATE, Samples

# The bands that odds are fitted on, and their names. 62 reach to 6.7 kHz, below a codec's low-pass.
WIDTHS = {TELEPHONE: "telephone", 62: "wide", BANDS: "whole"}
SHORTEST, LONGEST = 3, 45  # seconds of speech in a stretch
STEADY_DB, LIVELY_DB = 6, 18  # from a second's quiet frames to its loud ones
PRIOR_SECONDS = 60  # the prior covariance of seconds counts as this many of the recording's own
BETWEEN = 0.03  # of the prior between chains: small changes are cut too
MOST_OWN = 0.55  # of that mixture, so that an hour is judged as the fitted minutes were
OWN_TAPER = 0.5  # see `metric.tapered`
REACH, GUARD, CONTEXT = 3, 1.5, 12  # seconds beside a cut: it may move, are unsure, are looked at
REACH_SHARE = 0.4  # of a stretch that a cut may take from it, so that none vanishes
RIDGE = 0.05  # squared nepers, added to the variance of a frame's bands
CLEAREST = 2.0  # the most log-odds that one frame can give


class Speech:
    """The seconds of a recording that hold speech, end to end, with the measures of each.

    Pauses and steady noise are left out, so they neither make nor hide a change.
    """

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        starts = RATE * np.arange(max(len(samples) // RATE, 1))
        each = stack([measure(samples[start : start + RATE]) for start in starts])
        quiet = 10 * np.log10((10 ** (each.quiet[:, 2:].astype(float) / 10)).sum(axis=1))
        swing = each.level - quiet + 10 * np.log10(FULL_SCALE)
        varies = (swing > STEADY_DB) & (each.level > FAINTEST)
        loud = np.quantile(each.level[varies], 0.8) if varies.any() else np.inf
        needed = np.where(each.level > loud - ACTIVE_DB, STEADY_DB, LIVELY_DB)
        kept = np.flatnonzero(varies & (swing > needed))
        self.starts, self.seconds = starts[kept], each.take(kept)

    def __len__(self) -> int:
        return RATE * len(self.starts)

    def __getitem__(self, where: slice, /) -> np.ndarray:
        start, stop, _ = where.indices(len(self))
        chosen = self.starts[start // RATE : -(-stop // RATE)]
        whole = np.concatenate([self.samples[at : at + RATE] for at in chosen])
        return whole[start % RATE :][: stop - start]

    def place(self, position: int) -> int:
        """The sample of the recording at this sample of its speech."""
        return int(self.starts[position // RATE]) + position % RATE


class Stretches(NamedTuple):
    edges: np.ndarray  # (stretches + 1,), in samples of the speech
    within: np.ndarray  # the covariance of one stretch's seconds


def bands_of(measures: Measures) -> int:
    """The widest of the WIDTHS that some part holds: that another does not is then evidence."""
    held = np.quantile(bands_held(measures), 0.9, method="higher")
    return max(bands for bands in WIDTHS if bands <= held)


def partition(points: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """The edges of the likeliest stretches, by optimal partitioning (Jackson and others, 2005).

    Points vary by 1 about their stretch's mean, and the means by `ratios` about 0.
    """
    sums = np.vstack([np.zeros(len(ratios)), points.cumsum(axis=0)])
    sizes = np.arange(LONGEST + 1)[:, None]
    gains = ratios / (1 + sizes * ratios) / 2
    costs = np.log1p(sizes * ratios).sum(axis=1) / 2
    best, last = np.append(0, np.full(len(points), -np.inf)), np.zeros(len(sums), int)
    for end in range(SHORTEST, len(sums)):
        size = np.arange(SHORTEST, min(end, LONGEST) + 1)
        fits = np.vecdot((sums[end] - sums[end - size]) ** 2, gains[size]) - costs[size]
        fits += best[end - size]
        best[end], last[end] = fits.max(), end - size[fits.argmax()]
    edges = [len(points)]
    while edges[-1]:
        edges.append(last[edges[-1]])
    return np.array(edges[::-1])


def within_covariance(vectors: np.ndarray, priors: Priors, edges: np.ndarray) -> np.ndarray:
    """Of the seconds of one stretch: from the prior, and from the steps between neighbours that
    touch no cut among the `edges`."""
    cut = edges[1:-1] // RATE
    steps = np.diff(vectors, axis=0)
    steps = steps[~np.isin(np.arange(len(steps)), [cut - 1, cut])]
    own = tapered(steps.T @ steps / (2 * max(len(steps), 1)), priors.orders, OWN_TAPER)
    share = min(len(steps) / (len(steps) + PRIOR_SECONDS), MOST_OWN)
    return share * own + (1 - share) * BLOCK / RATE * priors.clip


def _frames(samples: np.ndarray, bands: int) -> np.ndarray:
    """Each frame's log power in each band, about its own mean, shape (frames, bands)."""
    frames = np.vstack(list(frame_blocks(samples, WINDOW, 2 * HOP)))
    power = np.add.reduceat(np.abs(scipy.fft.rfft(frames * TAPER)) ** 2, EDGES[:-1], axis=1)
    levels = np.log(power[:, :bands] + 1e-9 * power.mean() + 1e-20).astype(float)
    return levels - levels.mean(axis=1, keepdims=True)


def sharpen(speech: Samples, before: int, cut: int, after: int, bands: int) -> int:
    """Move a cut to where a linear discriminant of the frames on its two sides changes sign.

    Frames near the cut do not train the discriminant, or it would learn to leave the cut in place.
    """
    if min(cut - before, after - cut) < RATE // 2:
        return cut
    first, last = max(before, cut - CONTEXT * RATE), min(after, cut + CONTEXT * RATE)
    frames = _frames(speech[first:last], bands)
    places = first + 2 * HOP * np.arange(len(frames)) + WINDOW // 2
    back, on = (min(REACH * RATE, REACH_SHARE * x) for x in (cut - before, after - cut))
    is_free = (cut - back < places) & (places < cut + on)
    for _ in range(2):
        left = frames[places < cut - min(GUARD * RATE, (cut - before) / 3)]
        right = frames[places > cut + min(GUARD * RATE, (after - cut) / 3)]
        middles = left.mean(axis=0), right.mean(axis=0)
        spread = np.cov(np.vstack([left - middles[0], right - middles[1]]).T)
        axis = np.linalg.solve(spread + RIDGE * np.eye(bands), middles[0] - middles[1])
        odds = ((frames[is_free] - sum(middles) / 2) @ axis).clip(-CLEAREST, CLEAREST)
        cut = int(places[is_free][odds.cumsum().argmax()])
    return cut


def sharpened(speech: Samples, edges: np.ndarray, bands: int) -> np.ndarray:
    around = zip(edges, edges[1:], edges[2:], strict=False)
    cuts = [sharpen(speech, before, cut, after, bands) for before, cut, after in around]
    return np.array([edges[0], *cuts, edges[-1]])


def find_stretches(speech: Speech, priors: Priors, bands: int) -> Stretches:
    """Of at least a second of speech, with priors on its `bands`."""
    vectors, edges = cepstra(speech.seconds, bands), np.array([0, len(speech)])
    if len(vectors) >= 2 * SHORTEST:
        axes, ratios = discriminants(
            BETWEEN * priors.chain, within_covariance(vectors, priors, edges)
        )
        rough = RATE * partition((vectors - vectors.mean(axis=0)) @ axes, ratios)
        edges = sharpened(speech, rough, bands)
    return Stretches(edges, within_covariance(vectors, priors, edges))


def measure_between(speech: Speech, edges: np.ndarray) -> Measures:
    return stack([measure(speech[start:stop]) for start, stop in pairwise(edges)])
