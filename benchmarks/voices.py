"""How well voices are grouped and classified, beside Resemblyzer and WEKA (Debian's `weka`)."""

import re
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.metrics import silhouette_score

from earmark import C45Classifier, RipperClassifier, ScorecardClassifier, group_voices
from earmark.files.audio.decode import decode
from earmark.files.series.read import read_series
from earmark.methods.classifiers.evaluation import cross_validate
from earmark.methods.classifiers.representations import represent
from earmark.methods.clustering.metrics import accuracy, matches
from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.speakers.grouping import group_voiceprints
from earmark.methods.speakers.known import LEAST_CHANCE, KnownVoices
from earmark.methods.speakers.voiceprint import Voiceprints, stack, take_voiceprint
from earmark.methods.voices.hierarchy import cut, link
from earmark.methods.voices.series import common_steps

from common import Bench, main, rows, show

SETS = {"synthetic_control": "synthetic-control", "japanese_vowels_ts": "japanese-vowels"}
SEEDS = range(1, 6)
TARGETS = [(name, seed) for name in ("crossed", "ring", "case") for seed in range(3)] + [
    ("readers", 0)
]
OTHERS = [(name, 0) for name in ("an4", "emodb", "crema-d", "malayalam", "grid")]
OTHERS += [("burners", seed) for seed in range(3)]
DRAWS = 30


def labelled(bench: Bench, name: str) -> tuple[list[np.ndarray], np.ndarray]:
    found = read_series(bench.series(name))
    return found.series, np.unique(found.labels, return_inverse=True)[1] if found.labels[
        0
    ] else np.arange(600) // 100


def grouping(bench: Bench) -> None:
    """data, config, ACC with the count given, the same with rows shuffled, estimated count"""
    for name, shipped in SETS.items():
        series, truth = labelled(bench, name)
        orders = np.arange(len(truth)), np.random.default_rng(0).permutation(len(truth))
        for config in (None, shipped):
            found = [
                group_voices([series[i] for i in order], truth.max() + 1, config=config)["group"]
                for order in orders
            ]
            scores = [
                100 * accuracy(truth[order], groups)
                for order, groups in zip(orders, found, strict=True)
            ]
            show(
                name,
                config or "default",
                *scores,
                group_voices(series, config=config)["group"].max(),
            )


def audio(bench: Bench, name: str, seed: int) -> tuple[list[np.ndarray], np.ndarray]:
    corpus = bench.corpus(name, seed)
    labels = rows(corpus / "labels.csv")
    speakers = np.unique([row["speaker"] for row in labels], return_inverse=True)[1]
    return [decode(corpus / "audio" / row["path"])[:] for row in labels], speakers


@cache
def voiceprints(bench: Bench, name: str, seed: int) -> tuple[Voiceprints, np.ndarray]:
    clips, speakers = audio(bench, name, seed)
    return stack(list(map(take_voiceprint, clips))), speakers


def subsets(speakers: np.ndarray, people: int) -> Iterator[np.ndarray]:
    """The rows of ten clips each of so many speakers."""
    rng = np.random.default_rng(people)
    for _ in range(DRAWS):
        chosen = rng.permutation(speakers.max() + 1)[:people]
        yield np.concatenate([rng.permutation(np.flatnonzero(speakers == x))[:10] for x in chosen])


def enrolments(speakers: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Three quarters of the speakers are known, from 70% of their clips: each clip's voice (-1
    for a stranger's), and whether it is enrolled."""
    rng, count = np.random.default_rng(0), speakers.max() + 1
    for _ in range(DRAWS):
        voices = rng.permutation(count)[speakers]
        voices[voices >= count * 3 // 4] = -1
        enrolled = np.zeros(len(voices), bool)
        for voice in range(voices.max() + 1):
            own = rng.permutation(np.flatnonzero(voices == voice))
            enrolled[own[: round(0.7 * len(own))]] = True
        yield voices, enrolled


def naming(voices: np.ndarray, enrolled: np.ndarray, named: np.ndarray) -> list[float]:
    """In percent: known voices named rightly, named wrongly, and strangers named."""
    known = (voices >= 0) & ~enrolled
    wrong = (named >= 0) & (named != voices)
    return [100 * x.mean() for x in ((named == voices)[known], wrong[known], wrong[voices < 0])]


def speech(bench: Bench) -> None:
    """corpus, seed, speakers, groups found, not speech; then with the count and without: ACC, mean
    confidence, sure, sure and wrong"""
    for name, seed in [*TARGETS, *OTHERS, ("field", 0), ("studio", 2)]:
        (vectors, seconds, _), truth = voiceprints(bench, name, seed)
        cells = []
        for count in (truth.max() + 1, None):
            groups, confidence, _ = group_voiceprints(vectors, seconds, count)
            right, sure = matches(truth, groups), confidence >= 0.9
            cells += [
                100 * right.mean(),
                100 * confidence.mean(),
                sure.sum(),
                (sure & ~right).sum(),
            ]
        show(name, seed, truth.max() + 1, groups.max() + 1, (seconds == 0).sum(), *cells)


def few(bench: Bench) -> None:
    """readers; mean and lowest ACC with the count, and without"""
    found, truth = voiceprints(bench, "readers", 0)
    for people in (1, 2, 4, 6):
        cells = []
        for count in (people, None):
            scores = [
                100 * accuracy(truth[some], group_voiceprints(*found.take(some)[:2], count).groups)
                for some in subsets(truth, people)
            ]
            cells += [np.mean(scores), min(scores)]
        show(people, *cells)


def strangers(bench: Bench) -> None:
    """corpus, seed, known voices named rightly, named wrongly, strangers named"""
    for name, seed in [*TARGETS, *OTHERS[:4]]:
        (vectors, seconds, _), truth = voiceprints(bench, name, seed)
        rates = []
        for voices, enrolled in enrolments(truth):
            used = enrolled & (seconds > 0)
            names, codes = np.unique(voices[used], return_inverse=True)
            best, chances = KnownVoices(vectors[used], codes).assign(vectors, seconds)
            rates.append(
                naming(voices, enrolled, np.where(chances >= LEAST_CHANCE, names[best], -1))
            )
        show(name, seed, *np.mean(rates, axis=0))


def noises(bench: Bench) -> None:
    """recorded noises that the detector was not fitted on; those taken for speech"""
    files = sorted((bench.data / "noise").glob("*.flac"))[1::2]
    show(len(files), sum(take_voiceprint(decode(path)).seconds > 0 for path in files))


def rules(bench: Bench) -> None:
    """corpus, speakers, rules, their ten-fold accuracy on the speakers' labels"""
    for name in ("emodb", "an4"):
        corpus = bench.corpus(name)
        with bench.fresh() as out:
            group_voices(corpus / "audio", labels=corpus / "labels.csv", out=out)
            (best,) = rows(Path(out, "voices/classifiers.csv"))
        people = {row["speaker"] for row in rows(corpus / "labels.csv")}
        show(name, len(people), best["rules"], best["accuracy"])


def peer(bench: Bench) -> None:
    """Resemblyzer. corpus, seed, ACC by Ward's linkage with the count, and at the best silhouette;
    for readers also the subsets' ACC, and naming at the threshold that names 5% of strangers"""
    from resemblyzer import VoiceEncoder, preprocess_wav

    encoder = VoiceEncoder("cpu", verbose=False)
    for name, seed in TARGETS:
        clips, truth = audio(bench, name, seed)
        vectors = np.array([encoder.embed_utterance(preprocess_wav(clip)) for clip in clips])
        tree = link(pdist(vectors), "ward")
        cuts = [cut(tree, count) for count in range(2, 41)]
        best = max(cuts, key=lambda groups: silhouette_score(vectors, groups))
        show(name, seed, *(100 * accuracy(truth, x) for x in (cut(tree, truth.max() + 1), best)))
    for people in (2, 4, 6):
        scores = [
            accuracy(truth[some], cut(link(pdist(vectors[some]), "ward"), people))
            for some in subsets(truth, people)
        ]
        show(f"{people} readers", 100 * np.mean(scores))
    rates = []
    for voices, enrolled in enrolments(truth):
        means = [vectors[enrolled & (voices == x)].mean(axis=0) for x in range(voices.max() + 1)]
        cosines = vectors @ unit_rows(np.array(means)).T
        is_named = cosines.max(axis=1) > np.quantile(cosines.max(axis=1)[voices < 0], 0.95)
        rates.append(naming(voices, enrolled, np.where(is_named, cosines.argmax(axis=1), -1)))
    show("naming", *np.mean(rates, axis=0))


def weka(arff: Path, classifier: str) -> tuple[float, int]:
    command = [
        "java",
        "-cp",
        "/usr/share/java/weka.jar",
        f"weka.classifiers.{classifier}",
        "-t",
        str(arff),
        "-s",
    ]
    texts = [subprocess.check_output([*command, str(seed)], text=True) for seed in SEEDS]
    scores = [
        float(re.findall(r"Correctly Classified Instances +\d+ +([\d.]+)", text)[-1])
        for text in texts
    ]
    return np.mean(scores), int(re.search(r"Number of (?:Leaves|Rules)\s*:\s*(\d+)", texts[0])[1])


def classifiers(bench: Bench) -> None:
    """data, model, features, accuracy (five ten-fold runs), rules, WEKA's accuracy and rules"""
    models = [(C45Classifier(), "trees.J48"), (RipperClassifier(), "rules.JRip")]
    for name in SETS:
        series, truth = labelled(bench, name)
        for (model, peer), features in [
            *((m, f) for m in models for f in ("time", "haar")),
            ((ScorecardClassifier(), None), "shape"),
        ]:
            table, arff = (
                represent(series, features, common_steps(series))[0],
                bench.scratch / "table.arff",
            )
            head = [f"@attribute a{i} numeric" for i in range(table.shape[1])]
            head += [f"@attribute class {{{','.join(map(str, np.unique(truth)))}}}", "@data"]
            np.savetxt(
                arff,
                np.c_[table, truth],
                "%.10g",
                ",",
                header="\n".join(["@relation r", *head]),
                comments="",
            )
            score = np.mean(
                [cross_validate(model.learn, table, truth, 10, seed)["accuracy"] for seed in SEEDS]
            )
            show(
                name,
                type(model).__name__,
                features,
                score,
                len(model.fit(table, truth).rules_.rules),
                *(weka(arff, peer) if peer else ()),
            )


if __name__ == "__main__":
    main(speech, few, strangers, noises, rules, peer, grouping, classifiers)
