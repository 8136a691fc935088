"""Fit the odds that two stretches of a recording passed through different chains."""

import json
import pickle
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import joins
import make_case
import numpy as np
from fit_channel import fit_odds
from scipy.cluster.hierarchy import fcluster
from scipy.special import expit
from training import CREDITS, FIRST_SEED, ONE_CHAIN, OWN_DEVICE

from earmark.methods.channel.cepstra import BANDS, cepstra
from earmark.methods.channel.metric import renumber, ward, wiener_axes
from earmark.methods.channel.weights import Evidence, Odds, shipped
from earmark.methods.samples import RATE
from earmark.methods.timeline import stretches
from earmark.methods.timeline.contrast import Contrast, Pools
from earmark.methods.timeline.trace import WEIGHTS

from common import Bench, main

PURE = 0.8  # a stretch is an example if this share of it is of one chain
# The weight of each kind of file, if not 1. In `two`, the voice changes with the chain.
KINDS = {"two": 0.3, "spliced": 2, "note": 2}
CAUTION = 2.5  # a pair of one chain counts this many times
NOTE_SECONDS = (8, 20)
FULL_SCALE = 2**15


class Made(NamedTuple):
    kind: str
    corpus: str
    samples: np.ndarray  # in steps of 16 bits
    ends: np.ndarray  # of its parts, in samples
    devices: list[str]


def _kept(bench: Bench, kind: str, corpus: str, make: Callable) -> list[Made]:
    file = bench.scratch / "timeline" / f"{kind}.{corpus}.pk"
    if not file.exists():
        rows = []
        for parts in make(np.random.default_rng([FIRST_SEED, *f"{kind}{corpus}".encode()])):
            samples = np.concatenate([part.samples for part in parts]) * FULL_SCALE
            samples = samples.round().clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
            ends = np.cumsum([len(part.samples) for part in parts])
            rows.append((samples, ends, [part.device for part in parts]))
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(pickle.dumps(rows))
    return [Made(kind, corpus, *row) for row in pickle.loads(file.read_bytes())]


def _makers(bench: Bench, name: str) -> dict[str, Callable]:
    noises = sorted((bench.data / "noise").glob("*.flac"))
    corpus = bench.data / ("one-chain" if name in ONE_CHAIN else "own-device") / name
    if name in ONE_CHAIN:
        return {
            "talk": lambda rng: joins.conversations(rng, corpus, 24),
            "disturbed": lambda rng: (
                joins.disturbed(rng, x, noises) for x in joins.conversations(rng, corpus, 8)
            ),
            "rerecorded": lambda rng: joins.rerecorded(rng, corpus, 32),
            "meeting": lambda rng: joins.meetings(rng, corpus, 6),
            "spliced": lambda rng: (x for _ in range(2) for x in make_case.spliced(rng, corpus)),
        }
    return {
        "one": lambda _: joins.one_speaker(corpus),
        "two": lambda rng: joins.two_speakers(rng, corpus),
        "disturbed": lambda rng: (
            joins.disturbed(rng, x, noises) for x in joins.one_speaker(corpus)
        ),
        "rerecorded": lambda rng: joins.rerecorded(rng, corpus, 32),
    }


def _note(rng: np.random.Generator, made: Made, noises: list[Path]) -> Made:
    """A few seconds of the longest part, as an ordinary voice note with a passing noise."""
    longest = max(np.split(made.samples, made.ends[:-1]), key=len)
    length = min(int(rng.uniform(*NOTE_SECONDS) * RATE), len(longest))
    samples = longest[rng.integers(len(longest) - length + 1) :][:length].astype(np.float32)
    joins.add_passing_noise(rng, samples, noises)
    return Made("note", made.corpus, samples, np.array([length]), [""])


def recordings(bench: Bench) -> Iterator[Made]:
    rng, noises = np.random.default_rng(FIRST_SEED), sorted((bench.data / "noise").glob("*.flac"))
    for name in (*OWN_DEVICE, *ONE_CHAIN):
        for kind, make in _makers(bench, name).items():
            for made in _kept(bench, kind, name, make):
                yield from (made, _note(rng, made, noises))


class Examples(NamedTuple):
    corpus: str
    weight: float
    evidence: Evidence
    differ: np.ndarray


def _pairs(chains: np.ndarray, points: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    """The comparisons that decide the last mergers: each stretch against the rest of its chain and
    against the other chain, each chain's two most unlike halves, and the two chains."""
    rows, members = np.arange(len(chains)), [chains == 0, chains == 1]
    for own, other in (members, members[::-1]):
        for row in rows[own]:
            yield rows == row, own & (rows != row), False
            yield rows == row, other, True
        if own.sum() > 2:
            half = np.isin(rows, rows[own][fcluster(ward(points[own]), 2, "maxclust") == 1])
            yield half, own & ~half, False
        yield own, other, True


def examples(made: Made) -> Iterator[tuple[int, Examples]]:
    """On each band, from the stretches that the method itself cuts."""
    speech = stretches.Speech(made.samples.astype(np.float32) / FULL_SCALE)
    if len(speech) < 2 * stretches.SHORTEST * RATE:
        return
    edges = stretches.find_stretches(speech, shipped().priors.on(BANDS), BANDS).edges
    measures, chains = stretches.measure_between(speech, edges), []
    for start, stop in pairwise(edges):
        places = [speech.place(i) for i in range(start, stop, RATE // 10)]
        found = renumber(np.array(made.devices))[np.searchsorted(made.ends, places, "right")]
        chains.append(round(found.mean()) if abs(found.mean() - 0.5) > PURE - 0.5 else -1)
    for bands in stretches.WIDTHS:
        priors, pools = shipped().priors.on(bands), Pools.of(measures, bands)
        points = cepstra(measures, bands) @ wiener_axes(priors.chain, priors.clip)
        if pairs := [x for x in _pairs(np.array(chains), points) if x[0].any() and x[1].any()]:
            *members, differ = map(np.array, zip(*pairs, strict=True))
            within = stretches.within_covariance(cepstra(speech.seconds, bands), priors, edges)
            both = map(pools.summed, members)
            weight = KINDS.get(made.kind, 1.0)
            evidence = Contrast(within, bands)(*both)
            yield bands, Examples(made.corpus, weight, evidence, differ)


def _fit(found: Sequence[Examples]) -> Odds:
    truth = np.concatenate([x.differ for x in found])
    weights = np.concatenate([np.full(len(x.differ), x.weight) for x in found])
    weights *= np.where(truth, 1, CAUTION)
    weights *= 10 / weights.sum()

    def loss(log_odds: np.ndarray, _: float) -> tuple[float, np.ndarray, float]:
        value = weights @ (np.logaddexp(0, log_odds) - truth * log_odds)
        return value, weights * (expit(log_odds) - truth), 0

    return fit_odds([x.evidence for x in found], loss, None)[0]


def fit(found: Iterable[tuple[int, Examples]], without: str = "") -> dict[int, Odds]:
    kept = [(bands, x) for bands, x in found if x.corpus != without]
    return {bands: _fit([x for on, x in kept if on == bands]) for bands in stretches.WIDTHS}


def all_examples(bench: Bench) -> list[tuple[int, Examples]]:
    return [one for made in recordings(bench) for one in examples(made)]


def ship(bench: Bench) -> None:
    """weights.json, from all the data"""
    found = all_examples(bench)
    commit = subprocess.check_output(["git", "describe", "--always", "--dirty"], cwd=WEIGHTS.parent)
    provenance = {
        "script": "benchmarks/fit_timeline.py",
        "commit": commit.decode().strip(),
        "data": [CREDITS[name] for name in (*OWN_DEVICE, *ONE_CHAIN, "noise")],
        "simulators": ["benchmarks/make_case.py", "benchmarks/joins.py"],
        "pairs": sum(len(x.differ) for bands, x in found if bands == BANDS),
    }
    odds = {stretches.WIDTHS[bands]: vars(x) for bands, x in fit(found).items()}
    WEIGHTS.write_text(json.dumps({"provenance": provenance, "odds": odds}, indent=1) + "\n")


if __name__ == "__main__":
    main(ship)
