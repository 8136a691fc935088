"""A run's inputs: the files found, their shards and their labels."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from earmark.config.model import Config
from earmark.errors import EarmarkError
from earmark.files.atomic import write_text
from earmark.files.inventory import listed_facts
from earmark.files.labels import FOLDERS, Labels, read_labels
from earmark.files.listing import Entry, check_unchanged, folder_of, list_files
from earmark.workflow.folder import is_ours
from earmark.workflow.plan import Plan
from earmark.workflow.planning import results
from earmark.workflow.shards import make_shards
from earmark.workflow.step import Step

HASHES = "work/hashes.json"


class Sources:
    def __init__(self, config: Config, out: Path, plan: Plan, command: str) -> None:
        self.config, self.out, self.plan, self.command = config, out, plan, command
        self.is_demo = not config.audio and not config.series
        self._watched: list[tuple[Path, Entry]] = []

    @cached_property
    def audio(self) -> Path:
        if self.is_demo:
            from earmark.workflow.planning.demo import prepare_demo

            return prepare_demo(self.out) / "audio"
        if not self.config.audio:
            raise EarmarkError("This needs a folder of recordings: set `audio`.")
        return Path(self.config.audio).expanduser().absolute()

    @property
    def root(self) -> Path:
        return folder_of(self.audio)

    @cached_property
    def entries(self) -> list[Entry]:
        """All files, hashed once for as long as they do not change."""
        cache = self.out / HASHES
        known = [Entry(*row) for row in json.loads(cache.read_bytes())] if cache.exists() else []
        entries = list_files(self.audio, self.out, {entry.path: entry for entry in known})
        if not entries:
            raise EarmarkError(f"No usable recording in {self.audio}: it has no files.")
        if entries != known and is_ours(self.out):
            write_text(self.out, HASHES, json.dumps(entries))
        root = self.root
        self._watched += [(root, entry) for entry in entries if not entry.reason]
        return entries

    @cached_property
    def shards(self) -> list[list[Entry]]:
        candidates = [entry for entry in self.entries if not entry.reason]
        return make_shards(candidates, **self.config.shards.model_dump())

    def watch(self, path: Path) -> Entry:
        """Hash one more input file, which must then stay as it is."""
        if not path.is_file():
            raise EarmarkError(
                f"{path} is not a file." if path.exists() else f"{path} does not exist."
            )
        (entry,) = list_files(path)
        if not entry.sha256:
            raise EarmarkError(f"{path}: {entry.reason}.")
        self._watched.append((path.absolute().parent, entry))
        return entry

    def check_unchanged(self) -> None:
        for root, entry in self._watched:
            check_unchanged(root, entry)

    def labels(self, needs: str | None = "device") -> Labels | None:
        paths = [entry.path for entry in self.entries]
        source = self.config.labels or (
            str(self.audio.parent / "labels.csv") if self.is_demo else None
        )
        if source and source != FOLDERS:
            self.watch(Path(source))
        return read_labels(source, paths, self.root, needs) if source else None

    def per_shard(
        self,
        function: str,
        settings: Mapping[str, Any] | None = None,
        identity: Any = None,
        **inputs: list[Step],
    ) -> list[Step]:
        """One step for each shard, of a function that reads the audio itself."""
        segments = self.config.segments.model_dump()
        return [
            self.plan.add(
                function,
                {name: steps[index] for name, steps in inputs.items()},
                settings,
                aside={"source": {"root": str(self.root), "files": shard, **segments}},
                identity=[[entry[:2] for entry in shard], segments, identity],
                megabytes=sum(entry.weight for entry in shard) / 2**20,
            )
            for index, shard in enumerate(self.shards)
        ]

    def account(self, readers: list[Step]) -> dict[str, Any]:
        """Plan `recordings.csv`. Returns the settings that a report needs to list the files too."""
        others = listed_facts(self.entries)
        if not self.plan.result("list_recordings"):
            self.plan.add(
                "inventory:list_recordings",
                {"readers": readers},
                {"others": others},
                results=[results.RECORDINGS],
            )
        return {"others": others, "is_demo": self.is_demo}

    def provenance(self) -> dict[str, Any]:
        """What a report records about how it was made."""
        return {"command": self.command, "config": self.config.model_dump()}
