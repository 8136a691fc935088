"""What a report can play: the files themselves by a relative link, and audio within the page."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import soundfile

from earmark.errors import EarmarkError
from earmark.files.archives import file_on_disk, open_input
from earmark.files.audio.decode import decode
from earmark.files.audio.excerpts import Excerpt, loudest, read_excerpts
from earmark.files.audio.samples import Span, Unusable
from earmark.methods.samples import RATE
from earmark.report.page import embedded
from earmark.report.privacy import relative_link

SMALL_BYTES = 2**17  # a file up to this size is about as cheap to embed as its excerpt
# The media type and codecs that both Chromium and Firefox play, by container.
PLAYABLE = {
    "wav": ("audio/wav", {"pcm_u8", "pcm_16", "pcm_24", "float", "ulaw", "alaw"}),
    "flac": ("audio/flac", {"flac"}),
    "ogg": ("audio/ogg", {"opus", "vorbis"}),
    "mp3": ("audio/mpeg", {"mp3"}),
    "mp4": ("audio/mp4", {"aac"}),
    "m4a": ("audio/mp4", {"aac"}),
}
Stretch = tuple[float, float]  # seconds into a file


def media_type(file: Mapping[str, Any]) -> str:
    """Empty unless browsers play the file as Earmark read it, which they may not if damaged."""
    kind, codecs = PLAYABLE.get(file.get("container", ""), ("", set()))
    is_mended = file["reason"].startswith(("damaged", "joined"))
    return kind if file["codec"] in codecs and not is_mended else ""


def _decoded(path: Path, stretch: Stretch) -> Excerpt:
    whole = decode(path)
    audio = Span(whole, *(min(round(time * RATE), len(whole)) for time in stretch))
    return loudest(audio, audio.start / RATE)


def _clip(excerpt: Excerpt) -> dict[str, Any]:
    soundfile.write(file := io.BytesIO(), excerpt.samples, RATE, format="FLAC")
    return {
        "data": embedded("audio/flac", file.getvalue()),
        "start": round(excerpt.start, 2),
        "end": round(excerpt.start + len(excerpt.samples) / RATE, 2),
        "gain_db": round(20 * float(np.log10(excerpt.gain)), 1),
    }


@dataclass(frozen=True, slots=True)
class Sound:
    root: Path
    file: Mapping[str, Any]  # its row of recordings.csv
    stretch: Stretch | None
    link: str
    excerpt: Excerpt | None = None  # if its samples are at hand

    def embed(self, is_featured: bool, kept: Mapping[str, Excerpt]) -> dict[str, Any]:
        """An excerpt; but unless it is featured, a small file goes in as it is."""
        if self.excerpt:
            return _clip(self.excerpt)
        path = self.root / self.file["path"]
        try:
            if not (is_featured or self.stretch) and (kind := media_type(self.file)):
                with open_input(path) as source:
                    if len(data := source.read(SMALL_BYTES + 1)) <= SMALL_BYTES:
                        return {"data": embedded(kind, data)}
            excerpt = None if self.stretch else kept.get(self.file["sha256"])
            return _clip(excerpt or _decoded(path, self.stretch or (0, self.file["seconds"])))
        except (Unusable, OSError):
            raise EarmarkError(f"{path} changed or vanished during the run.") from None


class Player:
    """The sounds of one page. An element with `data-sound="NUMBER"` plays that sound on a click.

    `page` is where it will lie in the output folder. At most `report.clips` sounds go into it:
    the featured ones, then those that no link can play, each in the order in which they came.
    `shards` are the bundles of the step that decoded the files, which may have kept excerpts.
    """

    def __init__(
        self,
        provenance: Mapping[str, Any],
        page: str,
        threads: int = 1,
        shards: Sequence[Path] = (),
    ) -> None:
        self._shards = shards
        folder = Path(provenance["out"], page).parent
        self.clips, self.threads = provenance["config"]["report"]["clips"], threads
        self._sounds: list[Sound] = []
        self._numbers: dict[tuple[Path, str, Stretch | None], int] = {}
        self._featured: dict[int, None] = {}
        self._link_to = cache(lambda root: relative_link(root, folder))
        self._is_archived = cache(lambda parent: os.path.isfile(file_on_disk(parent)))  # noqa: PTH113

    def add(
        self, root: Path, file: Mapping[str, Any], stretch: Stretch | None = None
    ) -> int | None:
        """The number of the sound of `root / file["path"]`, or None if it gave no audio."""
        if file.get("status") != "used" or not file.get("codec"):
            return None
        if (known := self._numbers.get((root, file["path"], stretch))) is not None:
            return known
        self._numbers[root, file["path"], stretch] = len(self._sounds)
        self._sounds.append(Sound(root, file, stretch, self.link(root, file)))
        return len(self._sounds) - 1

    def link(self, root: Path, file: Mapping[str, Any]) -> str:
        """Empty if the page cannot play the file where it lies."""
        base, parent = self._link_to(root), file["path"].rpartition("/")[0]
        has_link = base and media_type(file) and not (parent and self._is_archived(root / parent))
        return f"{base}/{quote(os.fsencode(file['path']))}" if has_link else ""

    def add_clip(
        self, root: Path, file: Mapping[str, Any], samples: np.ndarray, start: float
    ) -> int:
        """A featured sound whose samples are at hand, from `start` seconds into its file."""
        stretch = round(start, 2), round(start + len(samples) / RATE, 2)
        clip = Excerpt.of(samples, start)
        self._sounds.append(Sound(root, file, stretch, self.link(root, file), clip))
        self.feature(number := len(self._sounds) - 1)
        return number

    def add_rows(self, root: Path, rows: Iterable[dict[str, Any]], key: str = "path") -> None:
        """Give `KEY_sound` to rows that are, or have as `file`, a row of recordings.csv. A piece
        has its `start` and `end`."""
        for row in rows:
            stretch = (row["start"], row["end"]) if "start" in row else None
            row[f"{key}_sound"] = self.add(root, row.get("file", row), stretch)

    def feature(self, number: int | None) -> None:
        """Give a sound an excerpt even if it has a link, so that it plays wherever the page is."""
        if number is not None:
            self._featured.setdefault(number)

    def listing(self) -> list[list[Any]]:
        """For the page's script: each sound's path, seconds, stretch and link."""
        return [[s.file["path"], s.file["seconds"], s.stretch, s.link] for s in self._sounds]

    def embed(self) -> dict[int, dict[str, Any]]:
        unlinked = (number for number, sound in enumerate(self._sounds) if not sound.link)
        chosen = list(dict.fromkeys([*self._featured, *unlinked]))[: self.clips]
        hashes = {self._sounds[number].file["sha256"] for number in chosen}
        kept = read_excerpts(self._shards, hashes) if chosen else {}
        with ThreadPoolExecutor(self.threads) as pool:
            found = pool.map(lambda n: self._sounds[n].embed(n in self._featured, kept), chosen)
            return dict(zip(chosen, found, strict=True))
