"""Time every feature through every interface, and beside its peers. Run nothing else meanwhile."""

import io
import os
import shutil
import subprocess
import tarfile
import time
from collections.abc import Callable
from pathlib import Path

from kernels import kernels

from earmark.methods.clustering.metrics import accuracy

from common import CORES, ENVIRONMENT, HERE, Bench, Timed, earmark, main, rows, score, show, timed

REPEATS = 3  # of a short run, of which the quickest counts
FUNCTIONS = {
    "devices": "cluster_devices",
    "voices": "group_voices",
    "case": "examine_case",
    "timeline": "trace_timeline",
}
SETTLED = "import os, snakemake.cli; os._exit(0)"  # as the command, it collects nothing at exit


def call(function: str, *arguments: object, **options: object) -> Timed:
    """A function of the Python API, in a new process."""
    plain = [str(x) if isinstance(x, Path) else x for x in arguments]
    named = {name: str(x) if isinstance(x, Path) else x for name, x in options.items()}
    return timed("-c", f"import earmark; earmark.{function}(*{plain}, **{named})")


def quickest(bench: Bench, run: Callable[[str], float]) -> float:
    """`run` gets a new output folder each time, and gives its seconds."""
    times = []
    for _ in range(REPEATS):
        with bench.fresh() as out:
            times.append(run(out))
    return min(times)


def ffmpeg(audio: Path, out: str) -> float:
    """Seconds for one process to decode all the files to 16 kHz, and discard them."""
    (listing := Path(out, "files.txt")).write_text(
        "".join(f"file '{x}'\n" for x in sorted(audio.iterdir()))
    )
    words = ["-f", "concat", "-safe", "0", "-i", listing, "-ar", "16000", "-f", "f32le", "-y"]
    start = time.perf_counter()
    subprocess.run(["ffmpeg", "-nostdin", "-v", "fatal", *words, os.devnull], check=True)
    return time.perf_counter() - start


def ratios(bench: Bench) -> None:
    """work, seconds, against, seconds, ratio"""

    def cold(task: str, name: str) -> float:
        audio = bench.corpus(name) / "audio"
        return quickest(bench, lambda out: earmark(task, audio, "-o", out).seconds)

    def changed(name: str, count: int) -> float:
        def run(out: str) -> float:
            earmark(*(words := ("devices", bench.corpus(name) / "audio", "-o", out)))
            return earmark(*words, "--devices", count).seconds

        return quickest(bench, run)

    def beside(work: str, seconds: float, other: str, theirs: float) -> None:
        show(work, f"{seconds:.2f}", other, f"{theirs:.2f}", f"{seconds / theirs:.2f}")

    for name, count in (("studio", 20), ("case", 7)):
        devices = cold("devices", name)
        beside(f"voices, {name}", cold("voices", name), "devices", devices)
        beside(f"changed count, {name}", changed(name, count), "devices", devices)
    audio = bench.corpus("case") / "audio"
    api = quickest(bench, lambda out: call("cluster_devices", audio, out=out).seconds)
    importing = quickest(bench, lambda _: timed("-c", SETTLED).seconds)
    beside("devices, case", devices, f"API, {api:.2f}, and importing Snakemake", api + importing)
    for codec in ("opus", "aac"):
        devices, audio = cold("devices", codec), bench.corpus(codec) / "audio"
        peer = quickest(bench, lambda out, audio=audio: ffmpeg(audio, out))
        beside(f"devices, {codec}", devices, "FFmpeg", peer)
        beside(f"case, {codec}", cold("case", codec), "devices", devices)


def unchanged(bench: Bench) -> None:
    """command, corpus, table, rows, rows unlike those of the commit $BEFORE, its time over ours"""
    if not (commit := os.environ.get("BEFORE")):
        return
    archive = subprocess.check_output(["git", "archive", commit], cwd=HERE.parent)
    tables = {"devices": ["devices/clusters"], "voices": ["voices/groups"]}
    tables["case"] = [*tables["devices"], *tables["voices"], "timeline/parts", "case/people"]
    runs = [(task, name) for name in ("case", "studio") for task in ("devices", "voices")]
    runs += [(task, name) for name in ("opus", "aac") for task in ("devices", "case")]
    with bench.fresh() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        earlier = ENVIRONMENT | {"PYTHONPATH": f"{folder}/src"}
        earmark("demo", "-o", f"{folder}/warm", environment=earlier)  # compiles its modules
        for task, name in runs:
            words = (task, bench.corpus(name) / "audio", "-o")
            old, new = (Path(folder, f"{age}-{task}-{name}") for age in ("old", "new"))
            gain = earmark(*words, old, environment=earlier).seconds / earmark(*words, new).seconds
            for table in tables[task]:
                before, after = (rows(out / f"{table}.csv") for out in (old, new))
                differing = sum(a != b for a, b in zip(before, after, strict=False))
                differing += abs(len(before) - len(after))
                show(task, name, table, len(after), differing, f"{gain:.2f}")


def interfaces(bench: Bench) -> None:
    """work from cold, in seconds: snakemake, command, API (a new process each)"""
    small, large, notes = (
        bench.corpus(*x) / "audio" for x in (("case", 1), ("studio", 1), ["opus"])
    )
    control, vowels = (
        list(map(str, bench.series(name))) for name in ("synthetic_control", "japanese_vowels_ts")
    )
    for name, task, source, options in (
        ("channel, case", "devices", small, {}),
        ("channel, studio", "devices", large, {}),
        ("channel, opus", "devices", notes, {}),
        ("fusion3, case", "devices", small, {"method": "fusion3"}),
        ("voices, case", "voices", small, {}),
        ("voices, studio", "voices", large, {}),
        ("voices, Synthetic Control", "voices", control, {}),
        ("voices, Japanese Vowels", "voices", vowels, {}),
        ("timeline, spliced", "timeline", bench.corpus("spliced", 1) / "audio", {}),
        ("case, ring", "case", bench.corpus("ring", 1) / "audio", {}),
        ("case, studio", "case", large, {}),
    ):
        settings, is_audio = [f"{key}={x}" for key, x in options.items()], isinstance(source, Path)
        given, inputs = (f"audio={source}", [source]) if is_audio else (f"series={source}", source)
        with bench.fresh() as out:
            workflow = ("-m", "snakemake", task, "-s", HERE.parent / "Snakefile", "-d", out)
            show(
                name,
                timed(*workflow, "--cores", CORES, "--config", given, *settings).seconds,
                earmark(task, *inputs, "-o", f"{out}/c", *(f"--set={x}" for x in settings)).seconds,
                call(FUNCTIONS[task], source, out=f"{out}/api", **options).seconds,
            )


def keyboard(bench: Bench) -> None:
    """work, in seconds: command, API"""
    show("--help", f"{min(earmark('--help').seconds for _ in range(REPEATS)):.2f}")
    audio, field = bench.corpus("case", 2) / "audio", bench.corpus("field", 2)
    many, labels = field / "audio", field / "labels.csv"
    with bench.fresh() as folder:
        out, few = Path(folder), Path(folder, "few")
        few.mkdir()
        for path in sorted(many.iterdir())[:100]:
            shutil.copy(path, few)
        show("demo", earmark("demo", "-o", out / "demo").seconds)
        earmark("case", audio, "-o", case := out / "case")
        again = earmark(*(words := ("devices", audio, "-o", out / "phones"))) and earmark(*words)
        show("nothing to do", again.seconds, call("cluster_devices", audio, out=words[-1]).seconds)

        def both(work: str, task: str, *inputs: Path, function: str = "", **options: Path) -> None:
            flags = [word for name, x in options.items() for word in (f"--{name}", x)]
            command = earmark(task, *inputs, *flags, "-o", out / work)
            api = call(function or task, *inputs, **options, out=out / f"{work}, API")
            show(work, command.seconds, api.seconds)

        for name, recordings in (("100 clips", few), ("1152 clips", many)):
            both(f"assign phones, {name}", "assign", case / "devices/model", recordings)
            both(f"assign voices, {name}", "assign", case / "voices/model", recordings)
        both("verify, case", "verify", case, audio)
        both("calibrate, field", "calibrate", many, labels=labels)
        both("compare, 100 x 1152", "compare", few, many, calibration=out / "calibrate, field")
        both("simulate, small", "simulate", bench.data / "speech", function="simulate_corpus")


def textbook(bench: Bench) -> None:
    """corpus, method, ACC, seconds, MB, times as fast as textbook.py"""
    for name, count in (("readers", 24), ("studio", 21)):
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


def _grown(task: str, corpus: Path, out: str, *more: object) -> tuple[float, list[object]]:
    """Seconds, and a row of a table. Voices are scored against the speakers."""
    run = earmark(task, corpus / "audio", "-o", out, *more)
    disk = sum(path.stat().st_size for path in Path(out).rglob("*")) >> 20
    if task == "devices":
        acc = score(corpus, Path(out, "devices/clusters.csv"))
    else:
        truth = {row["path"]: row["speaker"] for row in rows(corpus / "labels.csv")}
        found = rows(Path(out, "voices/groups.csv"))
        acc = 100 * accuracy(
            [truth[x["id"]] for x in found], [int(x["group"] or -1) for x in found]
        )
    return run.seconds, [
        len(rows(corpus / "labels.csv")),
        acc,
        run.seconds,
        round(run.megabytes),
        disk,
    ]


def scale(bench: Bench) -> None:
    """command, recordings, ACC, seconds, largest process in MB, MB on disk, times a tenth's time"""
    for task, whole in (
        ("voices", bench.corpus("studio", 0, 10)),
        ("devices", bench.corpus("studio", 0, 34, pieces=3)),
    ):
        times = []
        for corpus in (bench.tenth(whole), whole):
            with bench.fresh() as out:
                seconds, cells = _grown(task, corpus, out)
            times.append(seconds)
            show(task, *cells, seconds / times[0])


def growth(bench: Bench) -> None:
    """fusion3: recordings, ACC, seconds, largest process in MB, MB on disk"""
    for corpus in (bench.corpus("studio"), bench.corpus("studio", 0, 10)):
        with bench.fresh() as out:
            show(*_grown("devices", corpus, out, "--method", "fusion3", "--devices", 21)[1])


def gpu(bench: Bench) -> None:
    """fusion3 on studio, where there is a GPU: accelerator, ACC, seconds of training, seconds"""
    from earmark.methods.models.autoencoder import has_gpu

    corpus = bench.corpus("studio")
    for accelerator in ("cpu", "gpu") if has_gpu() else ():
        with bench.fresh() as out:
            settings = ("--devices", 21, "--set", f"autoencoder.accelerator={accelerator}")
            run = earmark("devices", corpus / "audio", "-o", out, "--method", "fusion3", *settings)
            (table,) = Path(out, "work/benchmarks").glob("train_autoencoder.*")
            training = float(table.read_text().splitlines()[1].split()[0])
            show(
                accelerator, score(corpus, Path(out, "devices/clusters.csv")), training, run.seconds
            )


if __name__ == "__main__":
    main(kernels, ratios, unchanged, interfaces, keyboard, textbook, scale, growth, gpu)
