#!/usr/bin/env python3
"""Build a labelled case of voice notes as they are made in everyday life.

    make_case.py CONDITION OUT_DIR --data DATA_DIR [--seed N] [--studio NAME]

Studio speech is played in simulated rooms with recorded noise, and taken by simulated phones with
FFmpeg's noise suppression, gain control and Opus. All of a case's voices come from one studio, so
the source's own microphone is the same for every note. Writes OUT_DIR/audio/<random name>.wav
(16 kHz) and OUT_DIR/labels.csv (path, device, speaker, room); for `spliced`, also OUT_DIR/parts.csv
(path, start, end, device, speaker). Needs numpy, scipy, soundfile and av. It shares no code
with `earmark simulate`. docs/simulate.md describes the conditions and the data.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import av
import numpy as np
import soundfile
from corpora import RATE, Part, arguments, gain, write
from scipy import signal

HZ = np.fft.rfftfreq(1024, 1 / RATE)
STUDIOS = "an4", "emodb", "crema-d"

Use = tuple[int, int, tuple[int, ...], int]  # phone, person, places, notes


def _own(person: int) -> tuple[int, ...]:
    return (3 * person, 3 * person + 1, 3 * person + 2)


CONDITIONS: dict[str, list[Use]] = {
    "owners": [(i, i, _own(i), n) for i, n in enumerate((36, 30, 24, 20, 16, 12, 10, 8))],
    "crossed": [(phone, who, tuple(range(12)), 3) for phone in range(8) for who in range(8)],
    "burners": [(phone, 0, _own(0), n) for phone, n in enumerate((24, 18, 12, 10))],
    "household": [(0, who, (0, 1, who + 2), n) for who, n in enumerate((24, 18, 12, 10))],
    "siblings": [(phone, who, _own(0), 30) for phone in range(2) for who in range(2)],
    "ring": [
        (0, 0, _own(0), 24),
        (1, 0, _own(0), 16),  # person 0 has a second phone
        (2, 1, _own(1), 20),
        (2, 2, (3, 6, 7), 14),  # who shares a home and a phone with person 1
        (3, 3, _own(3), 20),
        (4, 4, (9, 12, 13), 16),  # who shares a home with person 3, but no phone
        (5, 5, _own(5), 14),
        (5, 3, _own(3), 10),  # person 3 borrows person 5's phone
        (6, 6, _own(6), 10),
    ],
}
NAMES = [*CONDITIONS, "spliced"]


@dataclass(frozen=True)
class Phone:
    response: np.ndarray
    hiss: np.ndarray
    gain_db: float
    filters: tuple[tuple[str, str], ...]
    bit_rate: int


@dataclass(frozen=True)
class Place:
    response: np.ndarray
    noises: tuple[np.ndarray, ...]
    below_voice_db: float


@cache
def read(path: Path) -> np.ndarray:
    """A file, or a speaker's folder of them end to end at one level."""
    if path.is_dir():
        return np.concatenate([scaled(read(one), -28) for one in sorted(path.iterdir())])
    samples, rate = soundfile.read(path, dtype="float32")
    return signal.resample_poly(samples, RATE, rate)


def scaled(x: np.ndarray, db: float) -> np.ndarray:
    return x * (gain(db) / (x.std() + 1e-9))


def resonances(rng: np.random.Generator, count: int, spread_db: float) -> np.ndarray:
    """A curve in dB over HZ: peaks and dips of a width that follows their frequency."""
    centres = np.exp(rng.uniform(np.log(400), np.log(7500), (count, 1)))
    detuning = rng.uniform(1, 5, (count, 1)) * (HZ / centres - centres / np.maximum(HZ, 1))
    return (rng.normal(0, spread_db, (count, 1)) / (1 + detuning**2)).sum(axis=0)


def fir(curve_db: np.ndarray) -> np.ndarray:
    return signal.firwin2(513, HZ, gain(curve_db), fs=RATE)


def make_phone(rng: np.random.Generator) -> Phone:
    """A flat modern microphone behind a port and its maker's tuning."""
    corner, order, top = rng.uniform(50, 250), rng.integers(1, 4), rng.uniform(7000, 8000)
    curve = resonances(rng, 6, 5.0) + rng.normal(2, 3) * (HZ / 8000) ** 2
    curve -= 10 * np.log10(1 + (corner / np.maximum(HZ, 5)) ** (2 * order))
    curve -= 10 * np.log10(1 + (HZ / top) ** 40)
    hiss = fir(curve - rng.uniform(0, 3) * np.log2(1 + HZ / 300))
    filters = []
    if rng.random() < 0.5:
        filters.append(("afftdn", f"nr={rng.uniform(4, 18):.1f}:nf=-50:tn=1"))
    if rng.random() < 0.5:
        filters.append(("acompressor", f"threshold=0.03:ratio={rng.uniform(1.5, 4):.1f}:makeup=2"))
    return Phone(
        response=fir(curve),
        hiss=hiss * gain(rng.uniform(-74, -64)) / np.linalg.norm(hiss),
        gain_db=rng.normal(0, 3),
        filters=tuple(filters),
        bit_rate=int(rng.choice([20_000, 32_000])),
    )


def sibling(phone: Phone) -> Phone:
    """The same phone, but falling by 9 dB over the band, as one real phone does beside another."""
    tilt = fir(-9 * HZ / 8000)
    response, hiss = (np.convolve(one, tilt, "same") for one in (phone.response, phone.hiss))
    return replace(phone, response=response, hiss=hiss)


def make_place(rng: np.random.Generator, room: Path, noises: list[Path], number: int) -> Place:
    """Every third place is a quiet home. The direct path is flat, and near the mouth."""
    whole = read(room)
    echoes = whole[np.abs(whole).argmax() :][: RATE // 2].copy()
    echoes[:40] = 0
    response = echoes / np.linalg.norm(echoes) * gain(rng.uniform(-22, -10))
    response[0] = 1
    chosen = tuple(read(noises[i]) for i in rng.choice(len(noises), 2, replace=False))
    return Place(response, chosen, rng.uniform(32, 45) if number % 3 == 0 else rng.uniform(15, 35))


def excerpt(rng: np.random.Generator, x: np.ndarray, length: int) -> np.ndarray:
    return x.take(np.arange(length) + rng.integers(len(x)), mode="wrap")


def as_frame(samples: np.ndarray) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(
        samples.astype(np.float32)[None], format="flt", layout="mono"
    )
    frame.sample_rate, frame.pts = RATE, 0
    return frame


def processed(samples: np.ndarray, filters: tuple[tuple[str, str], ...]) -> np.ndarray:
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono")
    chain = [graph.add(*one) for one in (*filters, ("aformat", "flt"))]
    graph.link_nodes(source, *chain, graph.add("abuffersink")).configure()
    graph.push(as_frame(samples))
    graph.push(None)
    pieces = []
    while True:
        try:
            pieces.append(graph.pull().to_ndarray()[0])
        except EOFError:
            return np.concatenate(pieces)


def through_opus(samples: np.ndarray, bit_rate: int) -> np.ndarray:
    packed = io.BytesIO()
    with av.open(packed, "w", format="ogg") as container:
        options = {"application": "voip", "compression_level": "3"}
        stream = container.add_stream("libopus", RATE, options, layout="mono", bit_rate=bit_rate)
        container.mux([*stream.encode(as_frame(samples)), *stream.encode(None)])
    packed.seek(0)
    return soundfile.read(packed, dtype="float32")[0]


def record(rng: np.random.Generator, speech: np.ndarray, place: Place, phone: Phone) -> np.ndarray:
    """The phone is held a little differently each time, and the noise is never quite the same."""
    level, length = rng.normal(-28, 4), len(speech)
    held = fir(rng.normal(0, 2) * HZ / 8000 + resonances(rng, 2, 1.5))
    voice = signal.fftconvolve(signal.fftconvolve(speech, held, "same"), place.response)[:length]
    noise = sum(scaled(excerpt(rng, x, length), rng.normal(0, 4)) for x in place.noises)
    air = scaled(voice, level) + scaled(noise, -28 - place.below_voice_db + rng.normal(0, 2))
    heard = signal.fftconvolve(air, phone.response, "same")
    heard += signal.fftconvolve(rng.standard_normal(length), phone.hiss, "same")
    heard = np.clip(heard * gain(phone.gain_db), -1, 1)
    return through_opus(processed(heard, phone.filters), phone.bit_rate)


def cast(rng: np.random.Generator, studio: Path) -> tuple[list[Path], list[Phone], list[Place]]:
    data, voices = studio.parents[1], sorted(studio.iterdir())
    rooms, noises = (sorted((data / name).glob("*.flac")) for name in ("rooms", "noise"))
    chosen = rng.choice(len(rooms), 24, replace=len(rooms) < 24)
    return (
        [voices[i] for i in rng.permutation(len(voices))],
        [make_phone(rng) for _ in range(8)],
        [make_place(rng, rooms[i], noises, number) for number, i in enumerate(chosen)],
    )


def notes(rng: np.random.Generator, condition: str, studio: Path) -> Iterator[Part]:
    people, phones, places = cast(rng, studio)
    if condition == "siblings":
        phones[1] = sibling(phones[0])
    for phone, person, usual, count in CONDITIONS[condition]:
        for place in rng.choice(usual, count):
            speech = excerpt(rng, read(people[person]), int(rng.uniform(3, 10) * RATE))
            samples = record(rng, speech, places[place], phones[phone])
            yield Part(samples, f"phone{phone}", people[person].name, f"place{place:02d}")


def spliced(rng: np.random.Generator, studio: Path) -> Iterator[list[Part]]:
    """Thirty long files in parts, each file in one place.

    In turn: one voice changes phone, one voice has an insert from another phone, and two voices
    take turns on one phone. All parts are brought to one level, as a forger would.
    """
    for number in range(30):
        people, phones, (place, *_) = cast(rng, studio)
        first, last = rng.uniform(15, 30, 2)
        plan = [
            [(0, 0, first), (1, 0, last)],
            [(0, 0, first), (1, 0, rng.uniform(5, 10)), (0, 0, last)],
            [(0, 0, first), (0, 1, last), (0, 0, 10)],
        ][number % 3]
        parts = []
        for phone, person, seconds in plan:
            speech = excerpt(rng, read(people[person]), int(seconds * RATE))
            samples = scaled(record(rng, speech, place, phones[phone]), -28)
            parts.append(Part(samples, f"phone{phone}", people[person].name, "place00"))
        yield parts


def main() -> None:
    parser = arguments(__doc__, "one-chain/, rooms/ and noise/", NAMES)
    parser.add_argument("--studio", help="a corpus of DATA/one-chain; by default the seed picks it")
    args = parser.parse_args()
    studio = args.data / "one-chain" / (args.studio or STUDIOS[args.seed % len(STUDIOS)])
    rng = np.random.default_rng([args.seed, NAMES.index(args.name)])
    if args.name == "spliced":
        files = spliced(rng, studio)
    else:
        files = ([note] for note in notes(rng, args.name, studio))
    write(rng, files, args.out)


if __name__ == "__main__":
    main()
