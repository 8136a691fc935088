"""How well voices are grouped and classified, beside WEKA (Debian's `weka` package)."""

import re
import subprocess
from pathlib import Path

import numpy as np

from earmark import C45Classifier, RipperClassifier, ScorecardClassifier, group_voices
from earmark.files.series.read import read_series
from earmark.methods.classifiers.evaluation import cross_validate
from earmark.methods.classifiers.representations import represent
from earmark.methods.clustering.metrics import accuracy
from earmark.methods.voices.series import common_steps

from common import Bench, main, rows, show

SETS = {"synthetic_control": "synthetic-control", "japanese_vowels_ts": "japanese-vowels"}
SEEDS = range(1, 6)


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
    corpus = bench.corpus("readers")
    truth = [row["speaker"] for row in rows(corpus / "labels.csv")]
    with bench.fresh() as out:
        scores = [
            100 * accuracy(truth, group_voices(corpus / "audio", 24, seed=seed)["group"])
            for seed in range(3)
        ]
        show(
            "readers",
            "default, seeds 0 to 2",
            *scores,
            group_voices(corpus / "audio", out=out)["group"].max(),
        )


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
    main(grouping, classifiers)
