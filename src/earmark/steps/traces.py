"""Each file's timeline, taken while it is decoded for its spectra, and kept in their bundle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.files.audio.samples import Audio
from earmark.files.bundle import Bundle, load
from earmark.methods.channel.spectra import Measures
from earmark.methods.samples import RATE, Samples
from earmark.methods.timeline.spectrogram import spectrogram
from earmark.methods.timeline.trace import Part, Timeline, trace

MOST_EXCERPTS = 20  # of one channel
EXCERPT = 6 * RATE
UNSEARCHED = "too little speech to look for a change"
Rows = list[dict[str, Any]]


def _row(part: Part, audio: Audio) -> dict[str, Any]:
    """As users see it. The last part ends with the file, whose length resampling has rounded."""
    is_last = part.end == len(audio) / RATE
    return {
        "channel": part.channel or "",
        "start": round(part.start, 2),
        "end": round(audio.seconds, 3) if is_last else round(part.end, 2),
        "source": part.source + 1,
        "confidence": round(part.confidence, 3),
        "note": UNSEARCHED if not (part.confidence or part.start) and is_last else "",
    }


def _excerpt_start(samples: Samples, part: Part, picture: np.ndarray) -> int:
    """Across the part's start; for a channel's first part, about its loudest moment."""
    columns = picture.shape[1] / len(samples)
    loudness = picture[:, : round(part.end * RATE * columns) + 1].sum(axis=0)
    middle = part.start * RATE if part.start else loudness.argmax() / columns
    return int(np.clip(middle - EXCERPT // 2, 0, max(len(samples) - EXCERPT, 0)))


class Tracer:
    """Of a file with several sources it also keeps their measures, a picture of each channel and
    the sound across each change, so that no later step decodes it again."""

    def __init__(self) -> None:
        self._parts: dict[str, Rows] = {}
        self._arrays: dict[str, list[np.ndarray]] = defaultdict(list)

    def _keep(self, name: str, array: np.ndarray) -> int:
        self._arrays[name].append(array)
        return len(self._arrays[name]) - 1

    def add(self, path: str, audio: Audio) -> Timeline:
        found = trace(audio, audio.sides)
        several = {"several": float(found.apart.max())}
        rows = self._parts[path] = [_row(part, audio) | several for part in found.parts]
        if found.measures is None:
            return found
        first = len(self._arrays["source_seconds"])
        for name, field in found.measures._asdict().items():
            self._arrays[f"source_{name}"] += list(field.astype(np.float32))
        for channel in dict.fromkeys(part.channel for part in found.parts):
            samples = audio.sides.get(channel, audio)
            picture = spectrogram(samples)
            number = self._keep("pictures", picture)
            own = [x for x in zip(found.parts, rows, strict=True) if x[0].channel == channel]
            for part, row in own:
                row |= {"picture": number, "measures": first + part.source}
            for part, row in (own if channel else own[1:])[:MOST_EXCERPTS]:
                start, excerpt = _excerpt_start(samples, part, picture), np.zeros(EXCERPT, "f4")
                excerpt[: len(samples) - start] = samples[start : start + EXCERPT]
                length = min(EXCERPT, len(samples) - start)
                row["excerpt"] = (self._keep("excerpts", excerpt), start, length)
        return found

    def bundle(self) -> Bundle:
        return {"parts": self._parts} | {name: np.array(x) for name, x in self._arrays.items()}


def read_parts(shards: Sequence[Path]) -> dict[str, Rows]:
    """By path: the rows of parts.csv, each with the `shard` that holds what was kept of it."""
    found = {
        path: [part | {"path": path, "shard": shard} for part in parts]
        for shard in shards
        for path, parts in load(shard, "parts")["parts"].items()
    }
    return dict(sorted(found.items()))


def read_changed(shards: Sequence[Path]) -> Rows:
    """The parts of the files that hold several sources."""
    return [part for parts in read_parts(shards).values() if parts[1:] for part in parts]


def _by_shard(parts: Rows, *names: str) -> Iterator[tuple[dict[str, Any], Bundle]]:
    for shard in dict.fromkeys(part["shard"] for part in parts):
        arrays = load(shard, *names)
        yield from ((part, arrays) for part in parts if part["shard"] == shard)


def add_media(parts: Rows) -> None:
    """Give parts of files with several sources their channel's `image`, and `heard`: the samples
    of their excerpt, if they have one, and the second at which it starts."""
    for part, arrays in _by_shard(parts, "pictures", "excerpts"):
        part["image"] = arrays["pictures"][part["picture"]].copy()
        if "excerpt" in part:
            number, start, length = part["excerpt"]
            part["heard"] = arrays["excerpts"][number, :length].copy(), start / RATE


def source_measures(parts: Rows) -> list[Measures]:
    """Of each source of each changed file, in the order in which `parts` first name them."""
    names = [f"source_{name}" for name in Measures._fields]
    found = dict.fromkeys((part["path"], part["source"]) for part in parts) | {
        (part["path"], part["source"]): Measures(*(arrays[x][part["measures"]] for x in names))
        for part, arrays in _by_shard(parts, *names)
    }
    return [measures for measures in found.values() if measures]
