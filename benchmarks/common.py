"""What the benchmarks share. Each takes DATA_DIR, SCRATCH_DIR and the names of parts to run."""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import make_case
import make_corpus
import make_notes
from corpora import write_rows
from score import score_files

HERE = Path(__file__).resolve().parent
CORES = os.cpu_count()
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(("OPENBLAS", "OMP_"))}


class Timed(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process
    output: str


def timed(*words: object, status: int = 0, environment: dict = ENVIRONMENT) -> Timed:
    """Run Python with these arguments."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, words)], stdout=log, stderr=log, env=environment
        )
        _, code, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if os.waitstatus_to_exitcode(code) != status:
        raise SystemExit(output)
    return Timed(seconds, usage.ru_maxrss / 1024, output)


def earmark(*words: object, **options: object) -> Timed:
    return timed("-m", "earmark", *words, **options)


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def score(corpus: Path, clusters: Path) -> float:
    """ACC in percent. An unassigned recording is wrong."""
    return score_files(corpus / "labels.csv", clusters)["acc"]


def show(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


class Bench(NamedTuple):
    data: Path
    scratch: Path

    def corpus(self, name: str, seed: int = 0, scale: int = 1, pieces: int = 1) -> Path:
        """A simulated condition or a real corpus, built on first use."""
        folder = self.scratch / (
            f"{name}{seed}" + f"x{scale}" * (scale > 1) + f"in{pieces}" * (pieces > 1)
        )
        if name in (*make_corpus.CONDITIONS, "readers"):
            script = [HERE / "make_corpus.py", "--scale", scale, "--pieces", pieces]
        elif name in make_notes.CODECS:
            script = [HERE / "make_notes.py"]
        else:
            script = [HERE / ("make_case.py" if name in make_case.NAMES else "make_real.py")]
        if not (folder / "labels.csv").exists():
            timed(*script, name, folder, "--data", self.data, "--seed", seed)
        return folder

    def tenth(self, corpus: Path) -> Path:
        """Every tenth recording of a corpus, whose names are random."""
        folder = self.scratch / f"{corpus.name}-tenth"
        if not (folder / "labels.csv").exists():
            (folder / "audio").mkdir(parents=True)
            labels = rows(corpus / "labels.csv")[::10]
            for row in labels:
                (folder / "audio" / row["path"]).hardlink_to(corpus / "audio" / row["path"])
            write_rows(folder / "labels.csv", list(labels[0]), [(*x.values(),) for x in labels])
        return folder

    def series(self, name: str) -> list[Path]:
        return sorted((self.data / "series" / name).iterdir())

    def fresh(self) -> tempfile.TemporaryDirectory:
        return tempfile.TemporaryDirectory(dir=self.scratch)


def main(*parts: Callable[[Bench], None]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument(
        "data", type=Path, help="holds series/, and the folders in docs/simulate.md"
    )
    parser.add_argument("scratch", type=Path, help="for corpora, which are kept, and results")
    parser.add_argument("parts", nargs="*", help=", ".join(part.__name__ for part in parts))
    given, named = parser.parse_args(), {part.__name__: part for part in parts}
    given.scratch.mkdir(exist_ok=True)
    for name in given.parts or named:
        print(f"\n## {name}: {named[name].__doc__}\n", flush=True)
        named[name](Bench(given.data.absolute(), given.scratch.absolute()))
