"""Measure `earmark timeline`."""

import resource
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from unittest.mock import patch

import av
import fit_timeline
import joins
import make_case
import numpy as np
import soundfile
from corpora import RATE
from training import ONE_CHAIN, OWN_DEVICE

from earmark.files.audio.samples import Audio
from earmark.methods.timeline import trace as method

from common import Bench, earmark, main, rows, show, timed

TOLERANCE = 1.0  # seconds
SURE = 0.9
HOUR = 3600


def hits(found: Iterable[float], true: Iterable[float]) -> np.ndarray:
    """True changes, those that were found, and false ones. A found change counts only once."""
    found, true, right = list(found), list(true), 0
    left = found.copy()
    for time in true:
        if left and abs((nearest := min(left, key=lambda x: abs(x - time))) - time) <= TOLERANCE:
            left.remove(nearest)
            right += 1
    return np.array([len(true), right, len(left)])


def _changes(table: Path, column: str) -> dict[str, list[float]]:
    parts = defaultdict(list)
    for row in rows(table):
        parts[row["path"]].append((float(row["start"]), row[column]))
    return {
        path: [b[0] for a, b in zip(sorted(x), sorted(x)[1:], strict=False) if a[1] != b[1]]
        for path, x in parts.items()
    }


def spliced(bench: Bench) -> None:
    """simulated phones, through the command"""
    show("Seed", "Changes", "Within 1 s", "False", "Changes at inserts", "Within 1 s")
    for seed in range(3):
        corpus = bench.corpus("spliced", seed)
        with bench.fresh() as out:
            earmark("timeline", corpus / "audio", "-o", out)
            found = _changes(Path(out, "timeline/parts.csv"), "source")
        true = _changes(corpus / "parts.csv", "device")
        each = [hits(found[path], times) for path, times in true.items()]
        show(seed, *sum(each), *sum(x for x in each if x[0] == 2)[:2])


def _traced(files: Iterable[joins.File]) -> tuple[object, ...]:
    total, minutes = np.zeros(3, int), 0.0
    for parts in files:
        samples = np.concatenate([part.samples for part in parts]).astype(np.float32)
        ends = np.cumsum([len(part.samples) for part in parts]) / RATE
        true = [end for end, a, b in zip(ends, parts, parts[1:], strict=False) if a[1] != b[1]]
        total += hits([part.start for part in method.trace(samples).parts[1:]], true)
        minutes += ends[-1] / 60
    return minutes, *total, 10 * total[2] / minutes


def _real_files(bench: Bench, name: str) -> Iterator[tuple[str, Iterable[joins.File]]]:
    rng, noises = np.random.default_rng(0), sorted((bench.data / "noise").glob("*.flac"))
    if name in ONE_CHAIN:
        corpus = bench.data / "one-chain" / name
        files = list(joins.conversations(rng, corpus, 12))
        everyone = [part._replace(device=name) for (part,) in joins.one_speaker(corpus)]
        yield "several speakers", [*files, everyone]
    else:
        files = list(joins.one_speaker(bench.data / "own-device" / name))
        yield "one speaker", files
        yield "two speakers", joins.two_speakers(rng, bench.data / "own-device" / name)
    yield "disturbed", (joins.disturbed(rng, parts, noises) for parts in files)


def real(bench: Bench) -> None:
    """real clips joined at their ends, with the shipped weights, which were fitted on them"""
    show("Corpus", "Files", "Minutes", "Changes", "Within 1 s", "False", "False in 10 minutes")
    for name in (*OWN_DEVICE, *ONE_CHAIN):
        for kind, files in _real_files(bench, name):
            show(name, kind, *_traced(files))


def held_out(bench: Bench) -> None:
    """the same, with odds that were fitted without the corpus; the priors still know it"""
    examples, model = fit_timeline.all_examples(bench), method.model
    show("Corpus", "Files", "Minutes", "Changes", "Within 1 s", "False", "False in 10 minutes")
    for name in (*OWN_DEVICE, *ONE_CHAIN):
        odds = fit_timeline.fit(examples, without=name)
        with patch.object(method, "model", cache(lambda n, odds=odds: (model(n)[0], odds[n]))):
            for kind, files in _real_files(bench, name):
                show(name, kind, *_traced(files))


def _sources(left: np.ndarray, right: np.ndarray) -> float:
    """The chance of two chains."""
    audio = Audio("float", RATE, 2)
    audio.append(np.column_stack([left, right]).astype(np.float32), RATE)
    return method.trace(audio.finish(), audio.sides).mixed(0, audio.seconds)


def stereo(bench: Bench) -> None:
    """24 files of 30 s of each kind, on simulated phones"""
    rng, found = np.random.default_rng(0), defaultdict(list)
    turns = np.repeat(np.arange(6) % 2, 5 * RATE)
    for studio in make_case.STUDIOS * 8:
        people, phones, places = make_case.cast(rng, bench.data / "one-chain" / studio)
        one, other = (make_case.excerpt(rng, make_case.read(x), 30 * RATE) for x in people[:2])

        def heard(speech: np.ndarray, place: int, phone: int, cast: tuple = (places, phones)):
            return make_case.record(rng, speech, cast[0][place], cast[1][phone])[: len(speech)]

        near, both = heard(one * turns, 0, 0), np.where(turns, one, other)
        found["A call: two phones"].append(_sources(near, heard(other * (1 - turns), 1, 1)))
        found["Two voices, one phone"].append(_sources(near, heard(other * (1 - turns), 0, 0)))
        left = heard(both, 0, 0)
        found["Panned and delayed"].append(_sources(left, 0.4 * np.roll(left, 12)))
        found["Two microphones in one room"].append(_sources(left, heard(both, 3, 1)))
    show("Channels", "Files", "Several sources", "Sure of it")
    for kind, chances in found.items():
        show(kind, len(chances), np.count_nonzero(chances), (np.array(chances) >= SURE).sum())


def notes(bench: Bench) -> None:
    """ordinary voice notes of one simulated phone, which should not be flagged"""
    show("Corpus", "Notes", "Searched", "Several sources", "Sure of it")
    for name in ("owners", "ring"):
        files = [x for seed in range(3) for x in (bench.corpus(name, seed) / "audio").iterdir()]
        found = [method.trace(soundfile.read(file, dtype="float32")[0]) for file in files]
        chances = np.array([one.mixed(0, HOUR) for one in found])
        searched = sum(one.parts[0].confidence > 0 for one in found)
        show(name, len(files), searched, (chances > 0).sum(), (chances >= SURE).sum())


def _write_hour(bench: Bench, path: Path) -> None:
    """Files of `spliced` end to end, so the phone changes every half minute or so."""
    files = [x for seed in range(3) for x in sorted(bench.corpus("spliced", seed).glob("audio/*"))]
    codec, options = ("libopus", {"compression_level": "0"})
    if path.suffix == ".wav":
        codec, options = "pcm_s16le", {}
    with av.open(path, "w") as container:
        stream, left = container.add_stream(codec, RATE, options, layout="mono"), HOUR * RATE
        for file in files:
            if len(samples := soundfile.read(file, left, dtype="float32")[0]):
                frame, left = make_case.as_frame(samples), left - len(samples)
                frame.pts = None
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def speed(bench: Bench) -> None:
    """an hour in one file; processor time of all processes, and the peak of the largest"""

    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    decode = "import sys, earmark.files.audio.decode as d; d.decode(d.Path(sys.argv[1]))"
    show("File", "Decoding alone (CPU s)", "The command (CPU s)", "Wall (s)", "MB")
    for name in ("hour.wav", "hour.opus"):
        if not (path := bench.scratch / name).exists():
            _write_hour(bench, path)
        start = used()
        timed("-c", decode, path)
        middle = used()
        with bench.fresh() as out:
            run = earmark("timeline", path, "-o", out, "--cores", 2)
        show(name, middle - start, used() - middle, run.seconds, run.megabytes)


if __name__ == "__main__":
    main(spliced, real, held_out, stereo, notes, speed)
