"""How well the channel method does."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr

from earmark import ChannelClusterer, cluster_devices
from earmark.methods.clustering.metrics import matches

from common import Bench, earmark, main, rows, show

CONDITIONS = ("studio", "twins", "field", "messenger", "processed", "case", "one")
UNSEEN = (61, 62, 63)


def outcome(corpus: Path, devices: int | None = None) -> tuple[float, int, np.ndarray]:
    """ACC, the number of clusters, and for each recording whether it is sure and right."""
    table, truth = (
        cluster_devices(corpus / "audio", devices),
        {r["path"]: r["device"] for r in rows(corpus / "labels.csv")},
    )
    right = matches(table["path"].map(truth).tolist(), table["cluster"].fillna(-1).to_numpy(int))
    return 100 * right.mean(), table["cluster"].nunique(), np.c_[table["confidence"] >= 0.9, right]


def _table(bench: Bench, seeds: Sequence[int], names: Sequence[str] = CONDITIONS) -> None:
    for name in names:
        accs, counts, marks = zip(
            *(outcome(bench.corpus(name, seed)) for seed in seeds), strict=True
        )
        sure, right = np.vstack(marks).T
        show(
            name,
            np.mean(accs),
            " ".join(f"{acc:.1f}" for acc in accs),
            counts,
            100 * sure.mean(),
            f"{100 * right[sure].mean():.2f}",
        )


def tuned(bench: Bench) -> None:
    """seeds 0 to 2: corpus, mean ACC, each ACC, counts, % at confidence 0.9, % of those right"""
    _table(bench, (0, 1, 2))


def unseen(bench: Bench) -> None:
    """the same for seeds 61 to 63"""
    _table(bench, UNSEEN)


def cases(bench: Bench) -> None:
    """the same for `case` alone, on seeds 300 to 319"""
    _table(bench, range(300, 320), ["case"])


def real(bench: Bench) -> None:
    """readers: form, ACC, count, % at confidence 0.9, % of those right"""
    corpus = bench.corpus("readers")
    runs = {"count not given": outcome(corpus), "count given": outcome(corpus, 24)}
    for second in range(3):
        with bench.fresh() as folder:
            narrow = shutil.copytree(corpus, Path(folder, "narrow"))
            for path in (narrow / "audio").iterdir():
                samples = soxr.resample(soundfile.read(path)[0], 16000, 8000)
                soundfile.write(path, samples[8000 * second :][:8000], 8000)
            runs[f"8 kHz, second {second + 1}, count given"] = outcome(narrow, 24)
    for name, (acc, count, marks) in runs.items():
        show(name, acc, count, 100 * marks[:, 0].mean(), 100 * marks[marks[:, 0], 1].mean())


def sparse(bench: Bench) -> None:
    """field, seeds 0 to 2: clips of each phone, mean ACC, % unassigned, % sure, % of those right"""
    for size in (1, 2, 3, 5, 10):
        runs = []
        for seed in range(3):
            corpus = bench.corpus("field", seed)
            labels = pd.read_csv(corpus / "labels.csv").groupby("device").head(size)
            sounds = [soundfile.read(corpus / "audio" / path)[0] for path in labels["path"]]
            model = ChannelClusterer().fit(sounds)
            right = matches(labels["device"].tolist(), model.labels_)
            runs.append(np.c_[right, model.labels_ < 0, model.confidence_ >= 0.9])
        right, unassigned, sure = np.vstack(runs).T
        precision = 100 * right[sure].mean() if sure.any() else ""
        show(size, 100 * right.mean(), 100 * unassigned.mean(), 100 * sure.mean(), precision)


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
    main(tuned, unseen, cases, real, sparse, mobiphone)
