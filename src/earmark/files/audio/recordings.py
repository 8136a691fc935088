"""The usable recordings among a list of files, and a row of facts about each file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from earmark.files.audio import excerpts
from earmark.files.audio.decode import decode
from earmark.files.audio.samples import Audio, Span, Unusable
from earmark.files.audio.segments import cut_at_pauses
from earmark.files.bundle import Bundle
from earmark.files.entry import Entry
from earmark.files.inventory import make_key, skipped
from earmark.files.listing import check_unchanged
from earmark.files.prefetch import prefetching
from earmark.files.text import one_line
from earmark.limits import MIN_SECONDS
from earmark.methods.samples import RATE, Samples
from earmark.progress import Progress

LONGEST_TAG = 200
READ = ("keys", "spans", "files", *excerpts.stored({}))  # the names in a reader's bundle


@dataclass
class Reader:
    """Iterates over the recordings in `files`, or their segments, noting what it met."""

    root: str
    files: Sequence[Sequence[Any]]
    pieces: int | None = None
    seconds: float | None = None
    keeps_excerpts: bool = False  # so that no report has to decode a file again
    progress: Progress | None = None  # if it is shared with other readers
    keys: list[str] = field(default_factory=list)
    spans: list[tuple[float, float]] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)
    heard: dict[str, excerpts.Excerpt] = field(default_factory=dict)  # by the file's hash
    audio: Audio = field(init=False)  # the whole file of the latest recording

    def __iter__(self) -> Iterator[Samples]:
        entries = prefetching(Path(self.root), (Entry(*fields) for fields in self.files))
        for entry in (self.progress or Progress("read files", len(self.files))).over(entries):
            audio = self._open(entry)
            if audio is None:
                continue
            self.audio = audio
            if self.keeps_excerpts and not _is_read_at_once(audio):
                self.heard[entry.sha256] = excerpts.loudest(audio)
            for piece, span in enumerate(cut_at_pauses(audio, self.pieces, self.seconds)):
                self.keys.append(make_key(entry.sha256, piece, entry.path))
                self.spans.append((span[0] / RATE, span[1] / RATE))
                yield Span(audio, *span)

    def _open(self, entry: Entry) -> Audio | None:
        row = skipped(entry)
        self.rows.append(row)
        if entry.reason:
            return None
        try:
            audio = decode(Path(self.root, entry.path))
        except Unusable as error:
            row["reason"] = str(error)
            return None
        finally:
            check_unchanged(Path(self.root), entry)
        row |= {"seconds": round(audio.seconds, 3), "sample_rate": audio.sample_rate}
        row |= {"channels": audio.channels, "codec": audio.codec}
        row |= {name: one_line(value)[:LONGEST_TAG] for name, value in audio.metadata.items()}
        problem = _problem(audio)
        row["status"] = "skipped" if problem else "used"
        row["reason"] = "; ".join(filter(None, [problem, *audio.notes]))
        return None if problem else audio

    def bundle(self) -> Bundle:
        """What was met so far, for a step to store beside its features."""
        met = {"keys": self.keys, "spans": np.array(self.spans), "files": self.rows}
        return met | excerpts.stored(self.heard)


def _is_read_at_once(audio: Audio) -> bool:
    """Plain samples, and so few that a kept excerpt would be no quicker to read than the file."""
    return audio.codec.startswith("pcm") and audio.seconds <= 2 * excerpts.SECONDS


def _problem(audio: Audio) -> str:
    if not audio.seconds:
        return "no samples"
    if audio.seconds < MIN_SECONDS:
        return f"too short: under {MIN_SECONDS} s"
    return "silent: every sample is the same" if audio.silent else ""
