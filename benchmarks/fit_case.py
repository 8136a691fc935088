"""Fit the odds of `earmark case`: of a handset, and of one phone for two sets of notes.

    fit_case.py DATA_DIR SCRATCH_DIR [fit]

It uses the channel method's training recordings, and should follow each new fit of that method.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import make_case
import numpy as np
import training
from corpora import RATE, Part
from fit_channel import Example, fit_logistic

from earmark.casework.people import FEWEST_NOTES
from earmark.methods.channel.metric import renumber
from earmark.methods.channel.spectra import BINS, Measures
from earmark.methods.clustering.metrics import contingency
from earmark.methods.ties import odds
from earmark.methods.ties.handsets import handset_evidence, handset_odds
from earmark.methods.ties.ladder import Ladder, climb
from earmark.methods.ties.likeness import Groups, Likeness
from earmark.methods.ties.people import pair_evidence

from common import Bench, main, show

SEIZED = (0, 2, 3, 5, 7)  # of the phones of `ring`; the last made none of its notes
EXAMINER, LABORATORY, CLIPS = 7, 21, 10  # a person and a quiet place that `ring` does not use
MOST_WEIGHT = {"handset": 20, "narrowband handset": 10, "one person": 3, "two people": 10}
PENALTY, UNIT = 0.5, 1  # see `fit_logistic`: evidence that hardly varies must get no large weight
EMPTY_DB = -120
SHARES = {"examiner": 2, "siblings": 0.5, "household": 0.5}  # other kinds of case count once


class Case(NamedTuple):
    kind: str
    measures: Measures
    devices: np.ndarray
    speakers: np.ndarray
    is_reference: np.ndarray


def examiners_clips(rng: np.random.Generator, studio: Path) -> Iterator[Part]:
    """References for the `ring` that this `rng` would make."""
    people, phones, places = make_case.cast(rng, studio)
    for phone in np.repeat(SEIZED, CLIPS):
        voice = make_case.read(people[EXAMINER])
        speech = make_case.excerpt(rng, voice, int(rng.uniform(3, 10) * RATE))
        yield Part(make_case.record(rng, speech, places[LABORATORY], phones[phone]), phone, "", "")


def _joined(parts: list[Measures]) -> Measures:
    return Measures(*map(np.concatenate, zip(*parts, strict=True)))


def with_examiner(ring: training.Labelled, clips: training.Labelled, kept: np.ndarray) -> Case:
    """`kept` are numbers among the SEIZED."""
    rows = np.isin(clips.devices, kept)
    devices = np.append(ring.devices, np.array(SEIZED)[clips.devices[rows]])
    is_reference = np.arange(len(devices)) >= len(ring.devices)
    speakers = np.append(ring.speakers, np.full(rows.sum(), ring.speakers.max() + 1))
    measures = _joined([ring.measures, clips.measures.take(rows)])
    return Case("examiner", measures, devices, speakers, is_reference)


def _by_speakers(rng: np.random.Generator, case: Case, speakers: int) -> Case:
    """About half of the phones are seized, and a few speakers' clips on each are its references."""
    is_reference, phones = np.zeros(len(case.devices), bool), np.unique(case.devices)
    for phone in rng.permutation(phones)[: rng.integers(1, len(phones) // 2 + 2)]:
        own = case.devices == phone
        chosen = rng.permutation(np.unique(case.speakers[own]))[:speakers]
        rows = rng.permutation(np.flatnonzero(own & np.isin(case.speakers, chosen)))
        is_reference[rows[: min(CLIPS, own.sum() // 2)]] = True
    return case._replace(is_reference=is_reference)


def cases(bench: Bench) -> Iterator[Case]:
    rng, chains = np.random.default_rng(0), []
    for one in training.recordings(bench):
        name = one.name.removesuffix("-own").rstrip("0123456789")
        whole = Case(name, one.measures, one.devices, one.speakers, one.devices < 0)
        if name == "ring" and not one.name.endswith("-own"):
            seed, studio = int(one.name[4:]), bench.data / "one-chain" / one.source
            parts = partial(examiners_clips, np.random.default_rng([seed, *b"ring"]), studio)
            clips = training.measured(bench, "examiner", one.source, one.name, parts)
            for count in (1, 3, 5):
                yield with_examiner(one, clips, rng.permutation(len(SEIZED))[:count])
        if name == "crossed":
            yield from (_by_speakers(rng, whole, speakers) for speakers in (1, 2, 2))
        elif one.kind == "everyday":
            yield _by_speakers(rng, whole, 1) if name in ("siblings", "household") else whole
        elif one.kind == "microphones" and name in ("case", "processed", "messenger", "twins"):
            rows = np.sort(rng.permutation(len(one.devices))[:240])
            drawn = Case("microphones", one.measures.take(rows), *(x[rows] for x in whole[2:]))
            yield _by_speakers(rng, drawn, 3)
        elif one.kind == "real":
            chains += [one] * (one.name in training.ONE_CHAIN)
            for count in (3, 6, 12, 30)[: 3 + (one.name in training.OWN_DEVICE)]:
                rows = training.draw(rng, one.speakers, count)
                drawn = Case("real", one.measures.take(rows), *(x[rows] for x in whole[2:]))
                yield _by_speakers(rng, drawn, 1)
    for count in (2, 3, 4, 5) * 4:
        chosen = [chains[i] for i in rng.permutation(len(chains))[:count]]
        picks = [training.draw(rng, one.speakers, rng.integers(2, 6)) for one in chosen]
        measures = _joined([one.measures.take(i) for one, i in zip(chosen, picks, strict=True)])
        devices = np.repeat(range(count), [*map(len, picks)])
        speakers = np.concatenate([one.speakers[i] for one, i in zip(chosen, picks, strict=True)])
        mixed = Case("chains", measures, devices, renumber(speakers * count + devices), devices < 0)
        yield _by_speakers(rng, mixed, 1)


def _narrowed(case: Case, rows: np.ndarray) -> Case:
    """As if these recordings had been made at 8 kHz."""
    spectra, quiet = case.measures.spectra.copy(), case.measures.quiet.copy()
    spectra[rows, :, BINS // 2 :] = quiet[rows, BINS // 2 :] = EMPTY_DB
    return case._replace(measures=case.measures._replace(spectra=spectra, quiet=quiet))


def all_cases(bench: Bench) -> Iterator[Case]:
    """Every fifth case comes again in narrowband: in turn all of it, and its exhibits alone."""
    for number, case in enumerate(cases(bench)):
        yield case
        if number % 5 == 0:
            yield _narrowed(case, ~case.is_reference | (number % 2 == 0))


def _picked(case: Case, evidence: dict, truth: np.ndarray, kept: np.ndarray) -> Example:
    listed = {name: x[kept] for name, x in evidence.items()}
    return Example(listed, truth[kept], SHARES.get(case.kind, 1))


def examples(case: Case, ladder: Ladder) -> Iterator[tuple[str, Example]]:
    likeness, usable = Likeness(case.measures, ladder), ladder.stand_in >= 0
    known, asked = usable & case.is_reference, usable & ~case.is_reference
    rows, devices, speakers = ladder.stand_in[asked], case.devices[asked], case.speakers[asked]
    if known.any():
        seized, codes = np.unique(case.devices[known], return_inverse=True)
        evidence = handset_evidence(likeness, rows, Groups(ladder.stand_in[known], codes))
        truth = devices[:, None] == seized
        yield handset_odds(likeness), _picked(case, evidence, truth, np.ones_like(truth))
    uses = np.c_[speakers, ladder.clusters[rows]]
    _, codes, sizes = np.unique(uses, axis=0, return_inverse=True, return_counts=True)
    if not (kept := sizes[codes] >= FEWEST_NOTES).any():
        return
    names, codes = np.unique(uses[kept], axis=0, return_inverse=True)
    sets, phones = Groups(rows[kept], codes), contingency(codes, devices[kept]).argmax(axis=1)
    evidence, truth = pair_evidence(likeness, sets, names[:, 0]), phones[:, None] == phones
    is_one, is_pair = names[:, :1] == names[:, 0], ~np.eye(len(names), dtype=bool)
    # Of one person's pairs, the case's size would only tell which corpus they are from.
    own = {name: x for name, x in evidence.items() if name not in ("people", "sets of each")}
    yield "one person", _picked(case, own, truth, is_one & is_pair)
    yield "two people", _picked(case, evidence, truth, ~is_one)


def fit(bench: Bench) -> None:
    """Write the odds into the package."""
    found = defaultdict(list)
    for case in all_cases(bench):
        for name, example in examples(case, climb(case.measures, 2000, 0)):
            found[name].append(example)
    provenance = {"script": "benchmarks/fit_case.py", "data": training.CREDITS}
    fitted = {
        name: vars(fit_logistic(some, MOST_WEIGHT[name], PENALTY, UNIT))
        for name, some in found.items()
    }
    odds.FILE.write_text(json.dumps({"provenance": provenance, "odds": fitted}, indent=1) + "\n")
    for name, some in found.items():
        show(name, f"{sum(len(one.truth) for one in some)} examples")


if __name__ == "__main__":
    main(fit)
