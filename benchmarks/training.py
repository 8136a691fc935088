"""The labelled recordings that the channel method is fitted on, measured once and kept."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import make_case
import make_corpus
import numpy as np
from corpora import Part

from earmark.files.audio.decode import decode
from earmark.methods.channel.cepstra import BANDS, TELEPHONE
from earmark.methods.channel.method import usual_bands
from earmark.methods.channel.metric import renumber
from earmark.methods.channel.spectra import Measures, measure, stack
from earmark.methods.samples import RATE
from earmark.simulate.conditions import PRESETS
from earmark.simulate.corpus import Measured, make_clips
from earmark.simulate.processing import through_codec
from earmark.simulate.speech import read_sounds, read_speakers

from common import Bench

OWN_DEVICE = ("arabic", "dspspeech", "librispeech", "malayalam")
ONE_CHAIN = ("an4", "crema-d", "emodb", "grid", "vctk")
CREDITS = {
    "arabic": "Arabic Speech Commands; Ghandoura, Hjabo, Al Dakkak; CC BY 4.0",
    "dspspeech": "DSPSpeech-20; Zhongyu Chen; MIT",
    "librispeech": "LibriSpeech; Panayotov, Chen, Povey, Khudanpur; CC BY 4.0",
    "malayalam": "Malayalam Speech Corpus; Swathanthra Malayalam Computing; CC BY-SA 4.0",
    "an4": "AN4; Acero, Carnegie Mellon University; BSD-like",
    "crema-d": "CREMA-D; Cao, Cooper, Keutmann, Gur, Nenkova, Verma; ODbL 1.0",
    "emodb": "Berlin EmoDB; Burkhardt and others; CC BY 4.0",
    "grid": "GRID; Cooke, Barker, Cunningham, Shao; CC BY 4.0",
    "vctk": "VCTK; Yamagishi, Veaux, MacDonald, CSTR; ODC-By or CC BY 4.0",
    "speech": "LibriSpeech dev-clean, as voices for simulated phones; CC BY 4.0",
    "microphones": "MicIRP; Xaudia.com; Creative Commons",
    "noise": "ESC-10; Piczak, Freesound's users; CC BY 3.0. Blanket's sounds; CC0, CC BY",
}
STUDIOS = ("an4", "crema-d", "emodb", "grid")
EVERYDAY = ("owners", "crossed", "burners", "household", "ring", "siblings")
FIRST_SEED, SEEDS = 100, 8  # the benchmarks' own seeds lie below
CODECS = ("opus", "mp3", "vorbis")
SPEAKERS = {  # in each case that is drawn from a real corpus
    "real": (1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 5, 5, 5, 5, 10, 10, 10, 30, 30, 30),
    "short": (2, 2, 2, 5, 5, 10, 10, 30),
}
SIMULATED = ("everyday", "microphones")  # the other kinds are real
FEW = 6  # clips of each speaker, in a thinned case
SPARSE_DRAWS = {"real": 15, "short": 3, "everyday": 1, "microphones": 2}  # from each set
SPARSE_SHARE = 0.4  # of such a case's weight: they are many, and are not what users mostly bring
CODED_DRAWS = 3  # from each simulated corpus that has a coded copy
MIXTURES = 30  # cases of several one-chain corpora


class Labelled(NamedTuple):
    """`kind` is real, short (a second of each real clip), coded (another set's clips, each
    speaker's through one codec), or one of SIMULATED. `source` is whose voices they are."""

    kind: str
    source: str
    name: str
    measures: Measures
    devices: np.ndarray
    speakers: np.ndarray
    sessions: np.ndarray


def measured(bench: Bench, kind: str, source: str, name: str, parts: Callable) -> Labelled:
    file = bench.scratch / "measures" / f"{kind}-{name}.pickle"
    if not file.exists():
        rows = [(measure(part.samples), *part[1:]) for part in parts()]
        found, devices, speakers, _ = zip(*rows, strict=True)
        sessions = ["/".join(row[1:]) for row in rows]
        labels = [renumber(np.array(x)) for x in (devices, speakers, sessions)]
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(pickle.dumps([stack(list(found)), *labels]))
    return Labelled(kind, source, name, *pickle.loads(file.read_bytes()))


def real_parts(data: Path, name: str) -> Iterator[Part]:
    if name == "readers":
        yield from make_corpus.readers(data)
    for file in sorted(data.glob(f"*/{name}/*/*")):
        speaker = file.parent.name
        yield Part(decode(file)[:], name if name in ONE_CHAIN else speaker, speaker, "")


def _short(parts: Callable) -> Iterator[Part]:
    rng = np.random.default_rng(0)
    for part in parts():
        power, length = part.samples.astype(float) ** 2, int(rng.uniform(0.7, 1.3) * RATE)
        middle = rng.choice(len(power), p=power / power.sum())
        start = max(min(middle - length // 2, len(power) - length), 0)
        yield part._replace(samples=part.samples[start : start + length])


def _coded(parts: Callable) -> Iterator[Part]:
    codec_of: dict[str, str] = {}
    for part in parts():
        codec = codec_of.setdefault(part.speaker, CODECS[len(codec_of) % len(CODECS)])
        yield part._replace(samples=through_codec(part.samples, codec))


def _own_simulator(data: Path, name: str, studio: str, seed: int) -> Iterator[Part]:
    conditions = PRESETS[name]
    if name in EVERYDAY:
        folder, conditions = data / "one-chain" / studio, replace(conditions, codec="wav")
        things = Measured(rooms=read_sounds(data / "rooms"), noises=read_sounds(data / "noise"))
    else:
        folder, things = data / "speech", Measured(microphones=read_sounds(data / "microphones"))
        conditions = replace(conditions, clips=conditions.clips[:8])
    for clip in make_clips(read_speakers(folder)[0], conditions, seed, things):
        yield Part(clip.decoded(), clip.device, clip.speaker, clip.room)


def _other_simulator(data: Path, condition: make_corpus.Condition, seed: list) -> Iterator[Part]:
    return make_corpus.simulate(np.random.default_rng(seed), condition, data)


def recordings(bench: Bench) -> Iterator[Labelled]:
    data = bench.data
    for name in (*OWN_DEVICE, *ONE_CHAIN, "readers"):
        source, parts = name.replace("readers", "librispeech"), partial(real_parts, data, name)
        yield measured(bench, "real", source, name, parts)
        yield measured(bench, "short", source, name, partial(_short, parts))
        yield measured(bench, "coded", source, name, partial(_coded, parts))
    for seed in range(FIRST_SEED, FIRST_SEED + SEEDS):
        studio = STUDIOS[seed % len(STUDIOS)]
        large = ("twins", "field", "messenger", "processed")[seed % 4]
        for name in EVERYDAY:
            voices = data / "one-chain" / studio
            parts = partial(
                make_case.notes, np.random.default_rng([seed, *name.encode()]), name, voices
            )
            yield measured(bench, "everyday", studio, f"{name}{seed}", parts)
            if seed < FIRST_SEED + len(STUDIOS):
                parts = partial(_own_simulator, data, name, studio, seed)
                yield measured(bench, "everyday", studio, f"{name}{seed}-own", parts)
        for name in dict.fromkeys(("case", "one", "small", "twins", large)):
            condition = make_corpus.CONDITIONS[name]
            condition = replace(condition, clips_per_device=condition.clips_per_device[:8])
            parts = partial(_other_simulator, data, condition, [seed, *name.encode()])
            if seed >= FIRST_SEED + SEEDS - 2:
                parts = partial(_own_simulator, data, name, studio, seed)
            yield measured(bench, "microphones", "speech", f"{name}{seed}", parts)
            if name == "small":
                yield measured(bench, "coded", "speech", f"{name}{seed}", partial(_coded, parts))


class Drawn(NamedTuple):
    """A training case. `source` is the corpus that its weights must be fitted without."""

    source: str
    is_real: bool
    measures: Measures
    devices: np.ndarray
    bands: int = BANDS
    is_tilted: bool = False  # its phones differ by a tilt alone, so the tree is taught to join them
    is_coded: bool = False  # some of its clips passed through a further codec
    share: float = 1  # times its usual weight, in all odds but those of joins and splits


def draw(rng: np.random.Generator, labels: np.ndarray, count: int) -> np.ndarray:
    """The rows of `count` of the labels."""
    return np.flatnonzero(np.isin(labels, rng.permutation(labels.max() + 1)[:count]))


def few_of_each(rng: np.random.Generator, labels: np.ndarray, clips: Sequence[int]) -> np.ndarray:
    """The rows of as many labels as there are `clips`, with at most that many of each."""
    chosen = zip(rng.permutation(np.unique(labels)), clips, strict=False)
    return np.sort(np.hstack([rng.permutation(np.flatnonzero(labels == x))[:n] for x, n in chosen]))


def _case(one: Labelled, rows: np.ndarray, bands: int = BANDS) -> Drawn:
    is_real, devices = one.kind in ("real", "short"), renumber(one.devices[rows])
    measures, is_tilted = one.measures.take(rows), one.name.startswith("siblings")
    return Drawn(
        one.source, is_real, measures, devices, min(bands, usual_bands(measures)), is_tilted
    )


def _with_strangers(rng: np.random.Generator, one: Labelled, rows: np.ndarray) -> np.ndarray:
    """And a clip or two of phones that are otherwise absent."""
    absent = np.flatnonzero(~np.isin(one.devices, one.devices[rows]))
    return np.union1d(rows, rng.permutation(absent)[: rng.integers(1, 3)])


def _partly_coded(rng: np.random.Generator, case: Drawn, coded: Measures) -> Drawn:
    swapped = rng.random(len(case.devices)) < rng.uniform(0.1, 0.7)
    for field, values in zip(case.measures, coded, strict=True):
        field[swapped] = values[swapped]
    return case._replace(bands=min(case.bands, usual_bands(coded)), is_coded=True)


def _sparse_clips(rng: np.random.Generator, number: int) -> np.ndarray:
    """How many clips each phone or speaker has, in turn: one to three of a handful; up to one, two,
    three or four of many; and one each beside a few large ones."""
    many = rng.integers(8, 41)
    return (
        rng.integers(1, 4, rng.integers(2, 7)),
        rng.integers(1, rng.integers(2, 6), many),
        rng.integers(1, 3, rng.integers(2, 5)),
        np.r_[rng.integers(5, 25, rng.integers(1, 4)), np.ones(many, int)],
        np.full(many, rng.integers(1, 4)),
    )[number % 5]


def _sparse_cases(rng: np.random.Generator, one: Labelled) -> Iterator[Drawn]:
    labels = one.devices if one.devices.any() else one.speakers
    first = rng.integers(5)
    for number in range(first, first + SPARSE_DRAWS.get(one.kind, 0)):
        rows = few_of_each(rng, labels, _sparse_clips(rng, number))
        yield _case(one, rows, TELEPHONE if rng.random() < 0.12 else BANDS)._replace(
            share=SPARSE_SHARE
        )


def cases(sets: list[Labelled]) -> Iterator[Drawn]:
    """Small and large cases of every kind. Each set has its own seed, so that leaving one out
    changes no other's cases."""
    coded = {one.name: one for one in sets if one.kind == "coded"}
    for one in sets:
        rng = np.random.default_rng([*f"{one.kind}{one.name}".encode()])
        if one.kind in SPEAKERS:
            for number, count in enumerate(SPEAKERS[one.kind]):
                rows = draw(rng, one.speakers, count)
                rows = np.sort(rng.permutation(rows)[: FEW * count]) if number % 3 == 2 else rows
                rows = _with_strangers(rng, one, rows) if number % 4 == 3 else rows
                case = _case(one, rows, TELEPHONE if number % 7 == 6 else BANDS)
                is_coded = one.kind == "real" and number % 5 == 4
                yield (
                    _partly_coded(rng, case, coded[one.name].measures.take(rows))
                    if is_coded
                    else case
                )
        elif one.kind != "coded":
            yield _case(one, np.arange(len(one.devices)))
            if one.devices.max() > 2:
                rows = draw(rng, one.devices, rng.integers(1, 5))
                rows = _with_strangers(rng, one, rows) if rng.random() < 0.5 else rows
                yield _case(one, rows, TELEPHONE if rng.random() < 0.25 else BANDS)
            for _ in range(CODED_DRAWS * (one.name in coded)):
                rows = rng.permutation(draw(rng, one.devices, rng.integers(2, 6)))[:120]
                yield _partly_coded(rng, _case(one, rows), coded[one.name].measures.take(rows))
        yield from _sparse_cases(rng, one)
    chains = [one for one in sets if one.kind == "real" and one.name in ONE_CHAIN]
    rng = np.random.default_rng(0)
    for number in range(MIXTURES * bool(chains)):
        chosen = [chains[i] for i in rng.permutation(len(chains))[: 2 + number % 3]]
        rows = [rng.permutation(draw(rng, x.speakers, rng.integers(2, 30)))[:80] for x in chosen]
        parts = [x.measures.take(i) for x, i in zip(chosen, rows, strict=True)]
        measures = Measures(*map(np.concatenate, zip(*parts, strict=True)))
        devices = np.repeat(range(len(rows)), [*map(len, rows)])
        bands = min(usual_bands(part) for part in parts)
        yield Drawn(chosen[0].source, True, measures, devices, bands)
