"""Time every feature through every interface, and beside its peers. Run nothing else meanwhile."""

import os
import shutil
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from earmark import dtw_distances
from earmark.files.series.read import read_series
from earmark.methods.frontend.mfcc import mfcc
from earmark.methods.models import gmm

from common import HERE, Bench, earmark, main, score, show, timed

CORES = os.cpu_count()


def best(function, repeat: int = 5, number: int = 1) -> float:
    function()
    return min(timeit.repeat(function, repeat=repeat, number=number)) / number


def kernels(bench: Bench) -> None:
    """work, ours (ms), the faster peer (ms), ratio"""
    import librosa
    import soundfile
    from aeon.distances import dtw_pairwise_distance
    from dtaidistance import dtw, dtw_ndim
    from sklearn.mixture import GaussianMixture

    def beside(name: str, ours: float, **peers: float) -> None:
        peer = min(peers, key=peers.get)
        show(name, f"{1000 * ours:.3g}", f"{peer} {1000 * peers[peer]:.4g}", peers[peer] / ours)

    warnings.simplefilter("ignore")
    rng = np.random.default_rng(7)
    clip = soundfile.read(min((bench.data / "speech").iterdir()), 48000, dtype="float32")[0]
    shape = {
        "sr": 16000,
        "n_mfcc": 13,
        "n_mels": 26,
        "n_fft": 512,
        "win_length": 480,
        "hop_length": 240,
    }
    theirs = partial(librosa.feature.mfcc, y=clip, window="hamming", **shape)
    beside("MFCC of 3 s", best(lambda: mfcc(clip), 9, 200), librosa=best(theirs, 9, 200))

    frames = rng.normal(size=(100_000, 39))
    start = gmm.Mixture(np.full(256, 1 / 256), frames[:256], np.ones((256, 39)))
    begin = {
        "weights_init": start.weights,
        "means_init": start.means,
        "precisions_init": start.variances,
    }

    def theirs_for(count: int) -> float:
        model = GaussianMixture(
            256,
            covariance_type="diag",
            max_iter=count,
            tol=0,
            init_params="random_from_data",
            **begin,
        )
        return best(lambda: model.fit(frames), 1)

    ours = [
        best(partial(gmm.fit_mixture, frames, 256, count, 1e-3, 0, CORES), 3) for count in (1, 11)
    ]
    beside(
        "EM iteration, 100,000 x 39, 256",
        (ours[1] - ours[0]) / 10,
        sklearn=(theirs_for(6) - theirs_for(1)) / 5,
    )

    for name, series in {
        "DTW, 640 x 60": list(rng.normal(size=(640, 60, 1))),
        "DTW, 640 x 30 to 90": [rng.normal(size=(rng.integers(30, 91), 1)) for _ in range(640)],
        "DTW, 60 x 900": list(rng.normal(size=(60, 900, 1))),
        "DTW, Japanese Vowels": read_series(bench.series("japanese_vowels_ts")).series,
    }.items():
        turned = [one.T.copy() for one in series]
        turned = np.array(turned) if len(set(map(len, series))) == 1 else turned
        module, given = (
            (dtw_ndim, series) if series[0].shape[1] > 1 else (dtw, [one[0] for one in turned])
        )
        beside(
            name,
            best(partial(dtw_distances, series, "squared"), 9),
            dtaidistance=best(partial(module.distance_matrix_fast, given, compact=True), 1),
            aeon=best(partial(dtw_pairwise_distance, turned, n_jobs=CORES), 1),
        )


def interfaces(bench: Bench) -> None:
    """work from cold, in seconds: snakemake, command, API (a new process each)"""
    small, large = (bench.corpus(name, 1) / "audio" for name in ("case", "studio"))
    control, vowels = (
        list(map(str, bench.series(name))) for name in ("synthetic_control", "japanese_vowels_ts")
    )
    for name, task, source, options in (
        ("channel, case", "devices", [small], {}),
        ("channel, studio", "devices", [large], {}),
        ("fusion3, case", "devices", [small], {"method": "fusion3"}),
        ("voices, case", "voices", [small], {}),
        ("voices, Synthetic Control", "voices", control, {}),
        ("voices, Japanese Vowels", "voices", vowels, {}),
    ):
        settings = [f"{key}={value}" for key, value in options.items()]
        given = f"audio={source[0]}" if Path(source[0]).is_dir() else f"series={source}"
        function = "cluster_devices" if task == "devices" else "group_voices"
        argument = str(source[0]) if task == "devices" else list(map(str, source))
        with bench.fresh() as out:
            workflow = (
                "-m",
                "snakemake",
                task,
                "-s",
                HERE.parent / "Snakefile",
                "-d",
                out,
                "--cores",
                CORES,
            )
            show(
                name,
                timed(*workflow, "--config", given, *settings).seconds,
                earmark(
                    task, *source, "-o", f"{out}/command", *(f"--set={one}" for one in settings)
                ).seconds,
                timed(
                    "-c",
                    f"import earmark; earmark.{function}({argument!r}, out='{out}/api', "
                    f"**{options})",
                ).seconds,
            )


def keyboard(bench: Bench) -> None:
    """work, seconds"""
    show("--help", f"{min(earmark('--help').seconds for _ in range(3)):.2f}")
    with bench.fresh() as out:
        show("demo", earmark("demo", "-o", f"{out}/demo").seconds)
        for name, count in (("case", 7), ("studio", 20)):
            words = ("devices", bench.corpus(name, 2) / "audio", "-o", f"{out}/{name}")
            show(
                f"{name}: cold, nothing to do, changed count",
                *(earmark(*words, *more).seconds for more in ([], [], ["--devices", count])),
            )
        field, few = bench.corpus("field", 2), Path(out, "few")
        few.mkdir()
        for path in sorted((field / "audio").iterdir())[:100]:
            shutil.copy(path, few)
        show("assign, 100 clips", earmark("assign", f"{out}/case", few, "-o", f"{out}/a").seconds)
        show(
            "calibrate, field",
            earmark(
                "calibrate", field / "audio", "--labels", field / "labels.csv", "-o", f"{out}/c"
            ).seconds,
        )
        show(
            "compare, 100 x 1,152",
            earmark(
                "compare", few, field / "audio", "--calibration", f"{out}/c", "-o", f"{out}/k"
            ).seconds,
        )


def textbook(bench: Bench) -> None:
    """corpus, method, ACC, seconds, MB, times as fast as textbook.py"""
    for name, count in (("readers", 24), ("field", 12), ("studio", 21)):
        corpus = bench.corpus(name)
        with bench.fresh() as out:
            base = timed(HERE / "textbook.py", corpus / "audio", count, f"{out}/t.csv")
            show(
                name,
                "textbook.py",
                score(corpus, Path(out, "t.csv")),
                base.seconds,
                round(base.megabytes),
                1,
            )
            for method, more in (("fusion3", ["--devices", count]), ("channel", [])):
                ours = earmark(
                    "devices", corpus / "audio", "-o", f"{out}/{method}", "--method", method, *more
                )
                acc = score(corpus, Path(out, method, "devices/clusters.csv"))
                show(
                    name,
                    method,
                    acc,
                    ours.seconds,
                    round(ours.megabytes),
                    base.seconds / ours.seconds,
                )
            if name == "studio":
                labels = ("--labels", corpus / "labels.csv", "--set", "experiment.seeds=1")
                ours = earmark("experiment", corpus / "audio", "-o", f"{out}/all", *labels)
                show(
                    name,
                    "the whole experiment",
                    "",
                    ours.seconds,
                    round(ours.megabytes),
                    base.seconds / ours.seconds,
                )


def growth(bench: Bench) -> None:
    """method, recordings, ACC, seconds, MB, MB on disk"""
    for method, more in (("channel", []), ("fusion3", ["--devices", 21])):
        for scale in (1, 10):
            corpus = bench.corpus("studio", 0, scale)
            with bench.fresh() as out:
                run = earmark("devices", corpus / "audio", "-o", out, "--method", method, *more)
                disk = sum(path.stat().st_size for path in Path(out).rglob("*")) >> 20
                show(
                    method,
                    5040 * scale,
                    score(corpus, Path(out, "devices/clusters.csv")),
                    run.seconds,
                    round(run.megabytes),
                    disk,
                )


if __name__ == "__main__":
    main(kernels, interfaces, keyboard, textbook, growth)
