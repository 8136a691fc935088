"""A run's inputs: the files found, their shards and their labels."""

from __future__ import annotations

import json
from functools import cached_property
from pathlib import Path

from earmark.config.model import Config
from earmark.errors import EarmarkError
from earmark.files.atomic import staged, write_text
from earmark.files.folder import is_ours
from earmark.files.labels import FOLDERS, Labels, read_labels
from earmark.files.listing import Entry, check_unchanged, folder_of, list_files
from earmark.files.references import References, list_references
from earmark.workflow.digest import code_digest, digest
from earmark.workflow.shards import Shard, make_shards

HASHES = "work/hashes.json"


class Sources:
    def __init__(self, config: Config, out: Path, command: str) -> None:
        self.config, self.out, self.command = config, out, command
        self.is_demo = not config.audio and not config.series
        self._watched: list[tuple[Path, Entry]] = []
        self._bytes = 0

    @cached_property
    def audio(self) -> list[Path]:
        if self.is_demo:
            return [_prepare_demo(self.out) / "audio"]
        if not self.config.audio:
            raise EarmarkError("This needs a folder of recordings: set `audio`.")
        return [Path(name).expanduser().absolute() for name in self.config.audio_paths]

    @cached_property
    def root(self) -> Path:
        return folder_of(self.audio)

    @cached_property
    def entries(self) -> list[Entry]:
        """All files, hashed once for as long as they do not change."""
        cache = self.out / HASHES
        known = [Entry(*row) for row in json.loads(cache.read_bytes())] if cache.exists() else []
        entries = list_files(self.audio, self.out, {entry.path: entry for entry in known})
        if not entries:
            raise EarmarkError(f"No usable recording in {self.root}: it has no files.")
        if entries != known and is_ours(self.out):
            write_text(self.out, HASHES, json.dumps(entries))
        root = self.root
        self._watched += [(root, entry) for entry in entries if not entry.reason]
        return entries

    @cached_property
    def shards(self) -> list[Shard]:
        candidates = [entry for entry in self.entries if not entry.reason]
        return make_shards(candidates, **self.config.shards.model_dump())

    @cached_property
    def references(self) -> References | None:
        if not self.config.references:
            return None
        found = list_references(Path(self.config.references).expanduser().absolute(), self.out)
        self._watched += [(found.root, entry) for entry in found.entries if not entry.reason]
        return found

    @cached_property
    def fingerprint(self) -> str:
        """Changes when any file of the audio's folder does."""
        return digest([[entry.path, entry.sha256] for entry in self.entries])

    def megabytes(self, is_audio: bool) -> float:
        """The size of all the audio, or else of the other input files."""
        return sum(shard.megabytes for shard in self.shards) if is_audio else self._bytes / 2**20

    def watch(self, path: Path) -> Entry:
        """Hash one more input file, which must then stay as it is."""
        if not path.is_file():
            raise EarmarkError(
                f"{path} is not a file." if path.exists() else f"{path} does not exist."
            )
        entry = list_files(path)[0]
        if not entry.sha256:
            raise EarmarkError(f"{path}: {entry.reason}.")
        self._watched.append((path.absolute().parent, entry))
        self._bytes += entry.weight
        return entry

    def check_unchanged(self) -> None:
        for root, entry in self._watched:
            check_unchanged(root, entry)

    @cached_property
    def _labels(self) -> str:
        return self.config.labels or (str(self.root.parent / "labels.csv") if self.is_demo else "")

    @cached_property
    def labels_sha256(self) -> str | None:
        return None if self._labels in ("", FOLDERS) else self.watch(Path(self._labels)).sha256

    def labels(self, needs: str | None = "device") -> Labels | None:
        paths = [entry.path for entry in self.entries]
        is_given = self.labels_sha256 or self._labels == FOLDERS  # hashed before it is read
        return read_labels(self._labels, paths, self.root, needs) if is_given else None


def _prepare_demo(out: Path) -> Path:
    """Synthesise the demo corpus under `out`, unless this code has already."""
    name, version = "synthetic-demo", code_digest("earmark.simulate.demo")
    if not (out / name / f".{version}").exists():
        from earmark.simulate.demo import write_demo

        with staged(out, name) as stage:
            write_demo(stage / name)
            (stage / name / f".{version}").touch()
    return out / name
