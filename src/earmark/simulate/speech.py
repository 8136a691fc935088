"""A corpus from folders of real speech, noise and impulse responses."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from earmark.errors import EarmarkError
from earmark.files.atomic import staged
from earmark.files.audio.decode import decode
from earmark.files.audio.recordings import Reader
from earmark.files.audio.samples import Unusable
from earmark.files.folder import claimed, holds_results
from earmark.files.inventory import complete, path_of, require_usable, write_inventory
from earmark.files.labels import top_folders
from earmark.files.listing import folder_of, list_files
from earmark.methods.samples import RATE
from earmark.simulate.conditions import Conditions
from earmark.simulate.corpus import Measured, Speaker, write_corpus

MOST_SAMPLES = 2**28  # of one folder held in memory, shared among its files
OUTPUTS = ("recordings.csv", "audio", "labels.csv")


def _excerpt(pieces: list[np.ndarray], rng: np.random.Generator, seconds: float) -> np.ndarray:
    """A random stretch of one of a speaker's files; a short file is followed by others."""
    length, parts = int(seconds * RATE), []
    while length > 0:
        piece = pieces[rng.integers(len(pieces))]
        parts.append(piece[rng.integers(max(len(piece) - length, 0) + 1) :][:length])
        length -= len(parts[-1])
    return np.concatenate(parts).astype(float)


def _share(files: int) -> int:
    """The samples to keep of each file."""
    return max(MOST_SAMPLES // files, RATE)


def read_sounds(folder: Path | None) -> list[np.ndarray]:
    """Impulse responses or noises. Silent files, and those that are no audio, are passed over."""
    if folder is None:
        return []
    names, found = [entry.path for entry in list_files(folder) if not entry.reason], []
    for name in names:
        try:
            audio = decode(folder_of(folder) / name)
        except Unusable as error:
            raise EarmarkError(f"{name!r} in {folder} cannot be used: {error}.") from None
        if (samples := audio[: _share(len(names))]).any() and not audio.silent:
            found.append(samples)
    if not found:
        raise EarmarkError(f"{folder} holds no sound.")
    return found


def read_speakers(speech: Path, skip: Path | None = None) -> tuple[dict[str, Speaker], Reader]:
    """A speaker is a subfolder of `speech`, or a file that lies directly in it.

    The reader's `rows` account for every file.
    """
    entries = list_files(speech, skip)
    reader, pieces = Reader(str(folder_of(speech)), entries), defaultdict(list)
    folders = top_folders([entry.path for entry in entries])
    for samples in reader:
        path = path_of(reader.keys[-1])
        pieces[folders.get(path, Path(path).stem)].append(samples[: _share(len(entries))])
    require_usable(reader.rows, str(speech))
    return {name: partial(_excerpt, found) for name, found in pieces.items()}, reader


def simulate(
    speech: Path,
    out: Path,
    conditions: Conditions,
    seed: int,
    microphones: Path | None = None,
    rooms: Path | None = None,
    noise: Path | None = None,
) -> int:
    """Write a corpus and the inventory of `speech`. Returns the clip count."""
    folders = microphones, rooms, noise
    measured = Measured(*map(read_sounds, folders))
    speakers, reader = read_speakers(speech, skip=out)
    with claimed(out, [speech, *filter(None, folders)]):
        if (out / "audio").exists() or (out / "labels.csv").exists():
            raise EarmarkError(f"{out} holds a corpus already. Choose a new folder.")
        if holds_results(out):
            raise EarmarkError(f"{out} holds the results of a run. Choose a new folder.")
        with staged(out, *OUTPUTS) as stage:
            write_inventory(stage / "recordings.csv", complete(reader.rows))
            return write_corpus(stage, speakers, conditions, seed, measured)
