"""A corpus from a folder of real speech."""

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
from earmark.files.inventory import complete, path_of, require_usable, write_inventory
from earmark.files.listing import folder_of, list_files
from earmark.methods.samples import RATE
from earmark.simulate.conditions import Conditions
from earmark.simulate.corpus import write_corpus
from earmark.workflow.folder import claimed

MOST_SAMPLES = 2**28  # of speech held in memory, shared among the files
OUTPUTS = ("recordings.csv", "audio", "labels.csv")


def _excerpt(pieces: list[np.ndarray], rng: np.random.Generator, seconds: float) -> np.ndarray:
    """A random stretch of one of a speaker's files; a short file is followed by others."""
    length, parts = int(seconds * RATE), []
    while length > 0:
        piece = pieces[rng.integers(len(pieces))]
        parts.append(piece[rng.integers(max(len(piece) - length, 0) + 1) :][:length])
        length -= len(parts[-1])
    return np.concatenate(parts).astype(float)


def _responses(folder: Path) -> list[np.ndarray]:
    try:
        files = [folder_of(folder) / entry.path for entry in list_files(folder) if not entry.reason]
        found = [audio[:] for audio in map(decode, files) if not audio.silent]
    except Unusable as error:
        raise EarmarkError(f"An impulse response in {folder} cannot be used: {error}.") from None
    if not found:
        raise EarmarkError(f"{folder} holds no impulse response.")
    return found


def simulate(
    speech: Path, out: Path, conditions: Conditions, seed: int, microphones: Path | None
) -> int:
    """A speaker is a subfolder of `speech`, or a file that lies directly in it."""
    entries = list_files(speech, skip=out)
    with claimed(out, [speech]):
        if (out / "audio").exists() or (out / "labels.csv").exists():
            raise EarmarkError(f"{out} holds a corpus already. Choose a new folder.")
        reader, pieces = Reader(str(folder_of(speech)), entries), defaultdict(list)
        for samples in reader:
            first = path_of(reader.keys[-1]).partition("/")
            pieces[first[0] if first[1] else Path(first[0]).stem].append(
                samples[: max(MOST_SAMPLES // len(entries), RATE)]
            )
        require_usable(reader.rows, str(speech))
        speakers = {name: partial(_excerpt, found) for name, found in pieces.items()}
        with staged(out, *OUTPUTS) as stage:
            write_inventory(stage / "recordings.csv", complete(reader.rows))
            return write_corpus(
                stage, speakers, conditions, seed, _responses(microphones) if microphones else ()
            )
