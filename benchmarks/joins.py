"""Long recordings made of parts, for fitting and measuring `earmark timeline`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import make_case
import numpy as np
from corpora import RATE, Part, gain
from make_case import excerpt, scaled

from earmark.files.audio.decode import decode

File = list[Part]


@cache
def speakers(corpus: Path) -> dict[str, list[np.ndarray]]:
    folders = sorted(folder for folder in corpus.iterdir() if folder.is_dir())
    return {x.name: [decode(clip)[:] for clip in sorted(x.iterdir())] for x in folders}


def one_speaker(corpus: Path) -> Iterator[File]:
    """All clips of each speaker, end to end."""
    for name, clips in speakers(corpus).items():
        yield [Part(np.concatenate(clips), name, name, "")]


def two_speakers(rng: np.random.Generator, corpus: Path) -> Iterator[File]:
    """Pairs of speakers with a set-up each, brought to one level."""
    files = [part._replace(samples=scaled(part.samples, -28)) for (part,) in one_speaker(corpus)]
    for one, other in rng.permutation(len(files))[: len(files) // 2 * 2].reshape(-1, 2):
        yield [files[one], files[other]]


def conversations(rng: np.random.Generator, corpus: Path, count: int) -> Iterator[File]:
    """Two to six speakers of one set-up, in turns of one to six clips. No file repeats a clip."""
    everyone = speakers(corpus)
    for _ in range(count):
        turns = []
        for name in rng.permutation(list(everyone))[: rng.integers(2, 7)]:
            clips = [everyone[name][i] for i in rng.permutation(len(everyone[name]))[:12]]
            while clips:
                size = rng.integers(1, 7)
                turns.append(Part(np.concatenate(clips[:size]), corpus.name, name, ""))
                clips = clips[size:]
        yield [turns[i] for i in rng.permutation(len(turns))]


def add_passing_noise(rng: np.random.Generator, samples: np.ndarray, noises: list[Path]) -> None:
    """For 1 to 6 s, from 3 to 20 dB below the whole."""
    passing = samples[rng.integers(len(samples)) :][: int(rng.uniform(1, 6) * RATE)]
    noise = excerpt(rng, make_case.read(noises[rng.integers(len(noises))]), len(passing))
    level = 20 * np.log10(samples.std()) - rng.uniform(3, 20)
    passing += scaled(noise, level) * np.hanning(len(passing)) ** 0.25


def disturbed(rng: np.random.Generator, parts: File, noises: list[Path]) -> File:
    """The same chain, with a step in level, a click, a pause and a passing noise."""
    samples = scaled(np.concatenate([part.samples for part in parts]), -28)
    step, click = rng.integers(len(samples), size=2)
    add_passing_noise(rng, samples, noises)
    samples[step:] *= gain(rng.choice([-12, -6, 6]))
    samples[click] = 0.9
    cuts = np.cumsum([len(part.samples) for part in parts])[:-1]
    found = [x._replace(samples=y) for x, y in zip(parts, np.split(samples, cuts), strict=True)]
    return [*found[:1], found[0]._replace(samples=np.zeros(3 * RATE, np.float32)), *found[1:]]


def rerecorded(rng: np.random.Generator, corpus: Path, count: int) -> Iterator[File]:
    """Simulated phones and places. From one part to the next, one thing changes, or two."""
    for number in range(count):
        people, phones, places = make_case.cast(rng, corpus)
        louder = replace(places[0], noises=places[1].noises, below_voice_db=rng.uniform(10, 25))
        is_shared = corpus.parent.name == "one-chain"  # or else a voice brings its own chain
        phone, person, place = [
            (1, 0, places[0]),
            (0, 0, louder),
            (1, int(is_shared), places[1]),
            (0, int(is_shared), places[number % 8 // 4]),
        ][number % 4]
        usual, other = (0, 0, places[0]), (phone, person, place)
        parts = []
        for phone, person, place in [usual, other, usual][: rng.integers(2, 4)]:
            voice = np.concatenate([scaled(x, -28) for x in speakers(corpus)[people[person].name]])
            speech = excerpt(rng, voice, int(rng.uniform(5, 20) * RATE))
            samples = scaled(make_case.record(rng, speech, place, phones[phone]), -28)
            parts.append(Part(samples, f"phone{phone}", people[person].name, ""))
        yield parts


def meetings(rng: np.random.Generator, corpus: Path, count: int) -> Iterator[File]:
    """Minutes of three voices, on two simulated phones that take turns."""
    for _ in range(count):
        people, phones, places = make_case.cast(rng, corpus)
        parts = []
        for turn in range(10):
            person, phone = people[rng.integers(3)], turn // 2 % 2
            speech = excerpt(rng, make_case.read(person), int(rng.uniform(5, 15) * RATE))
            samples = scaled(make_case.record(rng, speech, places[phone], phones[phone]), -28)
            parts.append(Part(samples, f"phone{phone}", person.name, ""))
        yield parts
