"""What the scripts that build corpora share: their arguments, and the folder that they write."""

import argparse
import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

RATE = 16_000


class Part(NamedTuple):
    """A recording, or a stretch of one."""

    samples: np.ndarray
    device: str
    speaker: str
    room: str


def gain(db: float | np.ndarray) -> float | np.ndarray:
    return 10 ** (db / 20)


def arguments(doc: str, folders: str, names: Sequence[str] | None) -> argparse.ArgumentParser:
    """`folders` are those that the script reads in the data folder."""
    parser = argparse.ArgumentParser(description=doc.splitlines()[0])
    parser.add_argument("name", choices=names)
    parser.add_argument("out", type=Path)
    parser.add_argument("--data", type=Path, required=True, help=f"holds {folders}")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def write_rows(path: Path, header: Sequence[str], rows: Iterable[tuple]) -> None:
    with path.open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([header, *sorted(rows)])


def write_labels(out: Path, columns: Sequence[str], rows: Sequence[tuple]) -> None:
    write_rows(out / "labels.csv", ("path", *columns), rows)
    print(f"{len(rows)} recordings in {out / 'audio'}")


def write(rng: np.random.Generator, files: Iterable[list[Part]], out: Path) -> None:
    """A file takes the labels of its first part. If any has several, parts.csv lists them all."""
    (out / "audio").mkdir(parents=True)
    labels, stretches = [], []
    for parts in files:
        name, first = f"{rng.bytes(6).hex()}.wav", parts[0]
        samples = np.concatenate([part.samples for part in parts])
        soundfile.write(out / "audio" / name, np.clip(samples, -1, 1), RATE, subtype="PCM_16")
        labels.append((name, first.device, first.speaker, first.room))
        edges = np.cumsum([0] + [len(part.samples) / RATE for part in parts]).round(2)
        stretches += [
            (name, *edges[i : i + 2], part.device, part.speaker) for i, part in enumerate(parts)
        ]
    if len(stretches) > len(labels):
        write_rows(out / "parts.csv", ("path", "start", "end", "device", "speaker"), stretches)
    write_labels(out, ("device", "speaker", "room"), labels)
