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
from earmark.methods.channel.spectra import Measures
from earmark.methods.channel.weights import Odds, Priors, shipped
from earmark.methods.samples import RATE, Samples
from earmark.methods.timeline.contrast import Contrast, Pools
from earmark.methods.timeline.sources import LogOdds, all_pairs, gather
from earmark.methods.timeline.stretches import (
    SHORTEST,
    WIDTHS,
    Speech,
    bands_of,
    find_stretches,
    measure_between,
    sharpened,
)

WEIGHTS = Path(__file__).with_name("weights.json")
LEAST_SECONDS = 8  # of a recording that is searched for a change
SIDES_LOG_ODDS = 2.5  # the prior for two chains, where channels hold different sounds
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
    odds = json.loads(WEIGHTS.read_bytes())["odds"][WIDTHS[bands]]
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


def _within_sides(pools: Pools, sides: np.ndarray, log_odds: LogOdds) -> tuple[np.ndarray, ...]:
    """As `gather`, for each side by itself."""
    sources, doubts = np.zeros(len(sides), int), np.zeros(0)
    for side in np.unique(sides):
        found, more = gather(pools.take(sides == side), log_odds)
        sources[sides == side], doubts = found + len(doubts), np.append(doubts, more)
    return sources, doubts


def _changes(
    speech: Speech, edges: np.ndarray, sources: np.ndarray, bands: int
) -> tuple[list[float], list[int]]:
    """The time at which each part starts, and its source. A change is placed best between whole
    parts with their pauses, whose noise tells the chain too."""
    firsts = np.flatnonzero(np.diff(sources, prepend=-1))
    places = np.array([*map(speech.place, edges[firsts]), speech.place(edges[-1] - 1)])
    cuts = sharpened(speech.samples, places, bands)[1:-1]
    return [0.0, *(cuts / RATE).tolist()], sources[firsts].tolist()


def _trace(mix: Samples, speeches: dict[int, Speech]) -> Timeline:
    bands = max(bands_of(speech.seconds) for speech in speeches.values())
    priors, odds = model(bands)
    found = {side: find_stretches(speech, priors, bands) for side, speech in speeches.items()}
    sides = np.concatenate([np.full(len(x.edges) - 1, side) for side, x in found.items()])
    if len(sides) == 1:
        return _undivided(mix, UNCUT)
    measures = _joined([measure_between(speeches[side], x.edges) for side, x in found.items()])
    contrast = Contrast(np.mean([x.within for x in found.values()], axis=0), bands)

    def log_odds(one: Pools, other: Pools) -> np.ndarray:
        return odds(contrast(one, other))

    pools = Pools.of(measures, bands)
    sources, doubts = _within_sides(pools, sides, log_odds)
    pools, prior = pools.merged(sources), 0.0
    if len(found) > 1:
        # A side is compared as a whole: its stretches scatter with the noise while it listens.
        pools, prior = Pools.of(_of_sources(measures, sources), bands), SIDES_LOG_ODDS
        across, doubts = gather(pools, lambda a, b: log_odds(a, b) + prior, doubts)
        sources = across[sources]
        pools = Pools.of(_of_sources(measures, sources), bands)
    if not sources.any():
        return _undivided(mix, min(float(expit(-doubts[0])), UNCUT))
    apart = expit(all_pairs(pools, log_odds) + prior)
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
