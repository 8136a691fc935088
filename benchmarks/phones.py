"""How well the channel method does. A real corpus is scored with weights fitted without it."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import soundfile
import soxr
import training
from corpora import RATE, Part
from fit_channel import fit, in_right_company
from score import SURE, score
from training import EVERYDAY, ONE_CHAIN, OWN_DEVICE, Labelled

from earmark.files.audio.decode import decode
from earmark.methods.channel.method import Corpus, Placement
from earmark.methods.channel.metric import renumber
from earmark.methods.channel.spectra import Measures, measure, stack
from earmark.methods.channel.weights import Odds, Weights, shipped
from earmark.methods.clustering.metrics import contingency, matches

from common import Bench, earmark, main, rows, show

REAL = (*OWN_DEVICE, *ONE_CHAIN)
SMALL, LARGE = ("case", "one", "small"), ("twins", "field", "messenger", "processed", "studio")
SPEAKERS, DRAWS = (2, 5, 10), 4  # of each real corpus, and how many of each
ANCHORS, LEAST = 2000, 0.15  # the default settings
BINS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.001)
NEVER = Odds({"gap": [0]}, [-np.inf])


@cache
def without(bench: Bench, name: str) -> Weights:
    """Nor do the corpus's voices enter through a simulator. `chains` holds every one-chain corpus,
    and those lend the simulators their voices, so there only the real recordings are left out."""
    folder = bench.scratch / "weights" / name
    if not folder.exists():
        kept = [
            one
            for one in training.recordings(bench)
            if one.source != name
            and not (name == "chains" and one.source in ONE_CHAIN and one.kind != "everyday")
        ]
        weights = fit(kept)
        folder.mkdir(parents=True)
        weights.save(folder)
    return Weights.load(folder)


def measured(bench: Bench, name: str, seed: int = 0) -> Labelled:
    if name in (*REAL, "readers"):
        parts = partial(training.real_parts, bench.data, name)
        return training.measured(bench, "real", name, name, parts)

    def built() -> Iterator[Part]:
        corpus = bench.corpus(name, seed)
        for row in rows(corpus / "labels.csv"):
            yield Part(decode(corpus / "audio" / row["path"]), row["device"], row["speaker"], "")

    return training.measured(bench, "test", "", f"{name}-{seed}", built)


class Outcome(NamedTuple):
    scores: dict[str, float]  # of score.py
    placed: Placement
    devices: np.ndarray


def outcome(
    measures: Measures, devices: np.ndarray, weights: Weights, is_given: bool = False
) -> Outcome:
    corpus, count = Corpus(measures, weights), len(set(devices)) if is_given else None
    placed = corpus.place(corpus.search(ANCHORS, 0), count, LEAST, 0)
    table = pd.DataFrame({"path": [f"#{i}" for i in range(len(devices))]})
    found = [str(cluster) if cluster >= 0 else None for cluster in placed.clusters]
    scores = score(
        table.assign(device=devices, speaker=devices),
        table.assign(cluster=found, confidence=placed.confidence.round(3)),
    )
    return Outcome(scores, placed, devices)


def whole(one: Labelled, weights: Weights, is_given: bool = False) -> Outcome:
    return outcome(one.measures, one.devices, weights, is_given)


def drawn(bench: Bench, name: str, speakers: int) -> Iterator[Labelled]:
    """The speakers that make_real.py draws with seeds from 0."""
    one = measured(bench, name)
    total = one.speakers.max() + 1
    for seed in range(DRAWS):
        kept = np.isin(one.speakers, random.Random(seed).sample(range(total), min(speakers, total)))
        yield one._replace(measures=one.measures.take(kept), devices=one.devices[kept])


@cache
def draws(bench: Bench, name: str, speakers: int) -> list[Outcome]:
    return [whole(one, without(bench, name)) for one in drawn(bench, name, speakers)]


def left_out(bench: Bench, name: str) -> list[Outcome]:
    found = [one for speakers in SPEAKERS for one in draws(bench, name, speakers)]
    return [whole(measured(bench, name), without(bench, name)), *found]


def _mean_acc(outcomes: Sequence[Outcome]) -> float:
    return float(np.mean([one.scores["acc"] for one in outcomes]))


def _sure(outcomes: Sequence[Outcome]) -> tuple[float, float]:
    """Percent of the recordings that are sure, and percent of those that are wrong."""
    total = pd.DataFrame([one.scores for one in outcomes]).sum()
    return 100 * total.sure / total.recordings, 100 * total.sure_wrong / max(total.sure, 1)


def real(bench: Bench) -> None:
    """corpus, devices, found, ACC, ACC with the count, ACC of 2, 5 and 10 speakers, % sure and
    % of those wrong over all of these"""
    list(training.recordings(bench))
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(without, bench), (*REAL, "chains")))
    for name in (*REAL, "chains", "readers"):
        one, weights = measured(bench, name), without(bench, name.replace("readers", "librispeech"))
        found = left_out(bench, name) if name in REAL else [whole(one, weights)]
        drawn = [_mean_acc(draws(bench, name, count)) if name in REAL else "" for count in SPEAKERS]
        counts = (found[0].scores[key] for key in ("devices", "clusters", "acc"))
        show(name, *counts, whole(one, weights, True).scores["acc"], *drawn, *_sure(found))
    every = [one for name in REAL for one in left_out(bench, name)]
    every.append(whole(measured(bench, "chains"), without(bench, "chains")))
    show("all but readers: % sure, % of those wrong", *(f"{x:.2f}" for x in _sure(every)))
    seen = whole(measured(bench, "chains"), shipped()).scores["acc"]
    show("chains with the shipped weights, which were fitted on it", seen)


def simulated(bench: Bench) -> None:
    """corpus, mean ACC, each seed's, clusters found, % sure, % of those wrong"""
    for name in (*EVERYDAY, *SMALL, *LARGE):
        seeds = range(1 if name in LARGE else 3)
        found = [whole(measured(bench, name, seed), shipped()) for seed in seeds]
        each = (", ".join(str(one.scores[key]) for one in found) for key in ("acc", "clusters"))
        show(name, _mean_acc(found), *each, *_sure(found))


def sparse_cases(bench: Bench) -> Iterator[tuple[str, str, str, Measures, np.ndarray]]:
    """Each with its kind of phones, its shape, and the corpus that its weights must leave out."""
    groups = {
        "real": (*OWN_DEVICE, "readers"),
        "simulated": ("case", "field", "studio", "owners"),
        "one chain": ONE_CHAIN,
    }
    for group, names in groups.items():
        for name, seed in product(names, range(DRAWS)):
            one, rng = measured(bench, name), np.random.default_rng([seed, *name.encode()])
            shapes = {f"{clips} of each": [clips] * 40 for clips in (1, 2, 3, 5)}
            shapes["3 of 20, and 1 of each other"] = [20] * 3 + [1] * 30
            tiny = [("2 to 16 in all", rng.integers(1, 3, count)) for count in (2, 3, 5, 8)]
            is_chain, source = group == "one chain", name.replace("readers", "librispeech")
            for shape, clips in [*[*shapes.items()][: 2 if is_chain else None], *tiny]:
                kept = training.few_of_each(rng, one.speakers if is_chain else one.devices, clips)
                yield group, shape, source, one.measures.take(kept), one.devices[kept]


def sparse_counts(devices: np.ndarray, clusters: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Recordings; right ones; sure ones, and wrong among those; likely ones, and falsely joined
    among those. A phone's only recording is right if it is unassigned, and only then."""
    devices, is_placed = renumber(devices), clusters >= 0
    clusters = renumber(np.where(is_placed, clusters, -1 - np.arange(len(clusters))))
    table = contingency(clusters, devices)
    is_lone = np.bincount(devices)[devices] == 1
    right = np.where(is_lone, ~is_placed, in_right_company(devices, clusters))
    is_false = (table[clusters, devices] == 1) | (table.argmax(axis=1)[clusters] != devices)
    sure, likely = confidence >= SURE, confidence >= 0.5
    return np.sum([devices >= 0, right, sure, sure & ~right, likely, likely & is_false], axis=1)


def show_sparse(counts: dict[tuple[str, str], np.ndarray]) -> None:
    for key, (total, right, sure, wrong, likely, false) in counts.items():
        shares = (100 * right / total, 100 * sure / total, 100 * likely / total)
        show(*key, total, *shares[:2], f"{wrong} of {sure}", shares[2], f"{false} of {likely}")


def sparse(bench: Bench) -> None:
    """few recordings of each phone, or of each speaker on one chain: phones, shape, recordings,
    % right, % sure, wrong of those, % at 0.5 or more, falsely joined of those"""
    counts = defaultdict(int)
    for group, shape, source, measures, devices in sparse_cases(bench):
        weights = shipped() if group == "simulated" else without(bench, source)
        placed = outcome(measures, devices, weights).placed
        counts[group, shape] += sparse_counts(devices, placed.clusters, placed.confidence)
    show_sparse(counts)


def reliability(bench: Bench) -> None:
    """on the real corpora and their draws: what, mean stated, share true, number; and a picture"""
    stated = {"confidence": [], "same_phone": []}
    for _, placed, devices in (one for name in REAL for one in left_out(bench, name)):
        stated["confidence"] += zip(
            placed.confidence, matches(devices, placed.nearest), strict=True
        )
        kept = placed.clusters >= 0
        if placed.links:
            phones = contingency(placed.clusters[kept], devices[kept]).argmax(axis=1)
            stated["same_phone"] += [(p, phones[a] == phones[b]) for a, b, p in placed.links]
    figure, panels = plt.subplots(1, 2, figsize=(7.5, 3.6), layout="constrained")
    for axes, (name, pairs) in zip(panels, stated.items(), strict=True):
        table = pd.DataFrame(pairs, columns=["stated", "true"]).astype(float)
        groups = table.groupby(np.digitize(table.stated, BINS))
        axes.plot([0, 1], [0, 1], color="0.7")
        axes.plot(*groups.mean().T.to_numpy(), "o-")
        axes.set(xlabel=f"Stated {name}", ylabel="Share that is true")
        for (chance, true), count in zip(groups.mean().to_numpy(), groups.size(), strict=True):
            axes.annotate(f"{count:,}", (chance, true), (4, -11), textcoords="offset points")
            show(name, f"{chance:.2f}", f"{true:.2f}", count)
    figure.savefig(bench.scratch / "reliability.png", dpi=100)


def degraded(bench: Bench) -> None:
    """four of small's phones, 20 clips each, seeds 0 to 2: form, such clips of each phone, mean
    ACC, sure and wrong"""
    for form, rate, subtype in (("8 kHz", 8000, "PCM_16"), ("8-bit", RATE, "PCM_U8")):
        for odd in (1, 2):
            found = []
            for corpus in (bench.corpus("small", seed) for seed in range(3)):
                labels = pd.read_csv(corpus / "labels.csv").query("device < 'phone04'")
                labels, measures = labels.groupby("device").head(20), []
                for path, place in zip(
                    labels.path, labels.groupby("device").cumcount(), strict=True
                ):
                    file = corpus / "audio" / path
                    if place < odd:
                        samples = soxr.resample(soundfile.read(file)[0], RATE, rate)
                        soundfile.write(file := bench.scratch / "odd.wav", samples, rate, subtype)
                    measures.append(measure(decode(file)))
                found.append(outcome(stack(measures), labels.device.to_numpy(str), shipped()))
            show(form, odd, _mean_acc(found), sum(one.scores["sure_wrong"] for one in found))


def ablations(bench: Bench) -> None:
    """without a part, and no refit: mean ACC of own-device, one-chain, their draws, crossed,
    siblings, twins and messenger"""
    parts = {
        "nothing": {},
        "learning how the case's clips vary": {"sessions.PRIOR_CLIPS": 1e9},
        "learning how its sessions vary": {"case.PRIOR_SESSIONS": 1e9},
        "moving single recordings": {"case.PASSES": 0},
        "the split by tilt": {"tilt": NEVER},
        "the split by shape": {"shape": NEVER},
    }
    cases = [[(measured(bench, x), without(bench, x)) for x in k] for k in (OWN_DEVICE, ONE_CHAIN)]
    cases.append(
        [(x, without(bench, n)) for n in REAL for k in SPEAKERS for x in drawn(bench, n, k)]
    )
    for name, seeds in (("crossed", 3), ("siblings", 3), ("twins", 1), ("messenger", 1)):
        cases.append([(measured(bench, name, seed), shipped()) for seed in range(seeds)])
    for part, changes in parts.items():
        target, value = next(iter(changes.items()), ("", NEVER))
        odds = changes if value is NEVER else {}
        with nullcontext() if value is NEVER else patch(f"earmark.methods.channel.{target}", value):
            found = [[whole(x, replace(w, odds=w.odds | odds)) for x, w in some] for some in cases]
        show(part, *map(_mean_acc, found))


def mobiphone(bench: Bench) -> None:
    """the paper's config on a simulated tree in MOBIPHONE's layout"""
    corpus, files = bench.corpus("studio"), {}
    for row in rows(corpus / "labels.csv"):
        files.setdefault((row["device"], row["speaker"]), []).append(corpus / "audio" / row["path"])
    with bench.fresh() as out:
        for number, ((device, _), paths) in enumerate(sorted(files.items())):
            (folder := Path(out, "in", f"Simulated GT-{device} (model {number // 24})")).mkdir(
                parents=True, exist_ok=True
            )
            sound = np.concatenate([soundfile.read(path)[0] for path in paths])
            soundfile.write(
                folder / f"speaker{number % 24 + 1}.wav",
                np.tile(sound[:, None], 1 + (number % 5 == 0)),
                16000,
            )
        run = earmark(
            "experiment",
            f"{out}/in",
            "-o",
            f"{out}/out",
            "--config",
            "mobiphone",
            "--set",
            "experiment.seeds=1",
            "--set",
            "experiment.methods=[mfcc, channel]",
        )
        print(Path(out, "out/experiment/summary.txt").read_text(), f"{run.seconds:.0f} s")


if __name__ == "__main__":
    main(real, simulated, sparse, reliability, degraded, ablations, mobiphone)
