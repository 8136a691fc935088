"""The whole method, from a recording's samples to its parts and their sources."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from earmark.methods.channel.answer import MOST_CONFIDENCE
from earmark.methods.channel.cepstra import BANDS, TELEPHONE
from earmark.methods.channel.spectra import Measures
from earmark.methods.channel.weights import Odds, Priors, shipped
from earmark.methods.samples import RATE, Samples
from earmark.methods.timeline.contrast import Contrast, Pools
from earmark.methods.timeline.sources import LogOdds, all_pairs, gather
from earmark.methods.timeline.stretches import (
    SHORTEST,
    Speech,
    bands_of,
    find_stretches,
    measure_between,
    sharpened,
)

WEIGHTS = Path(__file__).with_name("weights.json")
ODDS_NAMES = {BANDS: "wide", TELEPHONE: "telephone"}
LEAST_SECONDS = 8  # of a recording that is searched for a change
SIDES_LOG_ODDS = 2.0  # the prior for two chains, where channels hold different sounds
UNCUT = 0.95  # the most confidence that a recording has no change, as some changes leave no cut
ALL = 0  # the channel of the mix
SLIVER = 1.0  # seconds: a change is not placed more closely than this


class Part(NamedTuple):
    """`confidence` is the chance that its source is one chain, and none of the other sources'.
    It is 0 where there was too little speech to look for a change."""

    channel: int  # from 1, or ALL
    start: float  # seconds
    end: float
    source: int  # from 0, in order of appearance
    confidence: float


class Timeline(NamedTuple):
    parts: list[Part]
    apart: np.ndarray  # (sources, sources): the chance that two are different chains
    measures: Measures | None = None  # of each source, if there are several

    def mixed(self, start: float, end: float) -> float:
        """The chance that the sources between two times are not all one chain."""
        held = [x.source for x in self.parts if min(x.end, end) - max(x.start, start) > SLIVER]
        return float(self.apart[np.ix_(held, held)].max(initial=0))


@cache
def model(bands: int) -> tuple[Priors, Odds]:
    odds = json.loads(WEIGHTS.read_bytes())["odds"][ODDS_NAMES[bands]]
    return shipped().priors.on(bands), Odds(**odds)


def _undivided(samples: Samples, confidence: float) -> Timeline:
    return Timeline([Part(ALL, 0, len(samples) / RATE, 0, confidence)], np.zeros((1, 1)))


def _joined(many: list[Measures]) -> Measures:
    return Measures(*map(np.concatenate, zip(*many, strict=True)))


def _of_sources(measures: Measures, sources: np.ndarray) -> Measures:
    seconds = (sources == np.arange(sources.max() + 1)[:, None]) * measures.seconds
    shares = seconds / seconds.sum(axis=1, keepdims=True)
    found = Measures(*(np.tensordot(shares, field, 1) for field in measures))
    return found._replace(seconds=seconds.sum(axis=1))


def _sources(pools: Pools, sides: np.ndarray, log_odds: LogOdds) -> tuple[np.ndarray, np.ndarray]:
    """Each stretch's source, within its side and then across sides; and each source's highest
    log-odds of holding two chains."""
    sources, doubts = np.zeros(len(sides), int), np.zeros(0)
    for side in np.unique(sides):
        found, more = gather(pools.take(sides == side), log_odds)
        sources[sides == side], doubts = found + len(doubts), np.append(doubts, more)
    if sides.min() < sides.max():
        across, doubts = gather(
            pools.merged(sources), lambda a, b: log_odds(a, b) + SIDES_LOG_ODDS, doubts
        )
        sources = across[sources]
    return sources, doubts


def _changes(
    speech: Speech, edges: np.ndarray, sources: np.ndarray, bands: int
) -> tuple[list[float], list[int]]:
    """The time at which each part starts, and its source. Whole parts place a change best."""
    firsts = np.flatnonzero(np.diff(sources, prepend=-1))
    cuts = sharpened(speech, np.append(edges[firsts], edges[-1]), bands)[1:-1]
    return [0.0, *(speech.place(cut) / RATE for cut in cuts)], sources[firsts].tolist()


def _trace(mix: Samples, speeches: dict[int, Speech]) -> Timeline:
    bands = max(bands_of(speech.seconds) for speech in speeches.values())
    priors, odds = model(bands)
    found = {side: find_stretches(speech, priors, bands) for side, speech in speeches.items()}
    sides = np.concatenate([np.full(len(x.edges) - 1, side) for side, x in found.items()])
    if len(sides) == 1:
        return _undivided(mix, UNCUT)
    measures = _joined([measure_between(speeches[side], x.edges) for side, x in found.items()])
    contrast = Contrast(priors, np.mean([x.within for x in found.values()], axis=0), bands)

    def log_odds(one: Pools, other: Pools) -> np.ndarray:
        return odds(contrast(one, other))

    pools = Pools.of(measures, bands)
    sources, doubts = _sources(pools, sides, log_odds)
    if not sources.any():
        return _undivided(mix, min(float(expit(-doubts[0])), UNCUT))
    is_on = np.array([np.isin(range(len(doubts)), sources[sides == side]) for side in found])
    prior = SIDES_LOG_ODDS * ~(is_on.T @ is_on)
    apart = expit(all_pairs(pools.merged(sources), log_odds) + prior)
    confidence = np.minimum(apart.min(axis=1) * expit(-doubts), MOST_CONFIDENCE).tolist()
    apart = np.minimum(apart, MOST_CONFIDENCE) * (1 - np.eye(len(apart)))
    parts = []
    for side, (edges, _) in found.items():
        starts, owners = _changes(speeches[side], edges, sources[sides == side], bands)
        spans = zip(starts, [*starts[1:], len(mix) / RATE], owners, strict=True)
        parts += [Part(side, start, end, owner, confidence[owner]) for start, end, owner in spans]
    return Timeline(parts, apart, _of_sources(measures, sources))


def trace(mix: Samples, sides: Mapping[int, Samples] | None = None) -> Timeline:
    """`sides` are the channels by their number from 1, if they hold different sounds."""
    speeches = {side: speech for side, x in (sides or {}).items() if len(speech := Speech(x))}
    if len(speeches) > 1:
        return _trace(mix, speeches)
    if len(mix) < LEAST_SECONDS * RATE or len(speech := Speech(mix)) < 2 * SHORTEST * RATE:
        return _undivided(mix, 0)
    return _trace(mix, {ALL: speech})
