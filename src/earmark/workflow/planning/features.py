"""The steps behind each feature. Steps that two features share get one key, and so run once."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from earmark.config.model import Config
from earmark.errors import EarmarkError
from earmark.workflow.planning.sources import Sources
from earmark.workflow.step import Step

LEAST_CONTEXTS, MOST_CONTEXTS = 8, 512  # per recording


class Features:
    """Each property is a list of steps, one for each shard. `config` may be a swept variant."""

    def __init__(self, sources: Sources, config: Config) -> None:
        self.sources, self.config, self.add = sources, config, sources.plan.add

    def _each(
        self, function: str, shards: list[Step], settings: dict[str, Any], **shared: Step
    ) -> list[Step]:
        return [
            self.add(function, {"shard": shard, **shared}, settings, megabytes=shard.megabytes)
            for shard in shards
        ]

    @cached_property
    def spectra(self) -> list[Step]:
        return self.sources.per_shard("spectra:measure_spectra")

    @cached_property
    def speech(self) -> list[Step]:
        settings = self.config.frames.model_dump() | self.config.vad.model_dump()
        return self.sources.per_shard("vad:detect_speech", settings)

    @cached_property
    def frames(self) -> list[Step]:
        settings = self.config.frames.model_dump() | self.config.mfcc.model_dump()
        return self.sources.per_shard("mfcc:compute_mfcc", settings, speech=self.speech)

    @cached_property
    def lpc_frames(self) -> list[Step]:
        return self.sources.per_shard(
            "lpc:compute_lpc", self.config.frames.model_dump(), speech=self.speech
        )

    @cached_property
    def bottlenecks(self) -> list[Step]:
        config, context = self.config, self.config.context
        shape = {"width": context.width, "kept": context.kept}
        # A power of two, so that one file more or less hardly ever changes it.
        share = context.frames // max(
            sum(map(len, self.sources.shards)) * (config.segments.pieces or 1), 1
        )
        quota = min(max(1 << share.bit_length(), LEAST_CONTEXTS), MOST_CONTEXTS)
        contexts = self._each("context:stack_contexts", self.frames, shape | {"quota": quota})
        training = config.autoencoder.model_dump()
        settings = {"training": training, "frames": context.frames, "seed": config.seed, **shape}
        encoder = self.add(
            "autoencoder:train_autoencoder",
            {"shards": contexts},
            settings,
            threads=training["threads"],
        )
        return self._each("bottlenecks:encode_frames", self.frames, {}, encoder=encoder)

    def ubm(self, frames: list[Step]) -> Step:
        settings = self.config.ubm.model_dump() | {"seed": self.config.seed}
        return self.add("ubm:train_ubm", {"shards": frames}, settings, threads=8)

    def statistics(self, frames: list[Step]) -> list[Step]:
        return self._each("ubm:collect_statistics", frames, {}, ubm=self.ubm(frames))

    def supervectors(self, frames: list[Step]) -> list[Step]:
        settings = self.config.supervector.model_dump()
        return self._each("ubm:adapt_means", self.statistics(frames), settings)

    def ivectors(self) -> list[Step]:
        statistics = self.statistics(self.frames)
        settings = self.config.ivector.model_dump() | {"seed": self.config.seed}
        model = self.add("ivector:train_variability", {"shards": statistics}, settings, threads=4)
        return self._each("ivector:extract_ivectors", statistics, {}, model=model)

    def mean_mfcc(self) -> list[Step]:
        return self._each("mfcc:average_frames", self.frames, {})

    def vectors(self, name: str) -> list[Step]:
        """The steps that give each recording's vector of a built-in or a user's feature."""
        own = self.config.features.get(name)
        if own is None:
            return BUILT_IN[name](self)
        if own.vectors:
            table = Path(own.vectors).absolute()
            step = self.add(
                "own:store_own_vectors",
                {"shards": self.spectra},
                aside={"table": str(table), "root": str(self.sources.root)},
                identity=self.sources.watch(table).sha256,
            )
            return [step]
        file, _, function = str(own.function).rpartition(":")
        if not file.endswith(".py"):
            raise EarmarkError(
                f"features.{name}.function: expected FILE.py:NAME, not {own.function!r}."
            )
        settings = {"file": str(Path(file).absolute()), "function": function}
        return self.sources.per_shard("own:apply_own_feature", settings, self._own_code(Path(file)))

    def _own_code(self, file: Path) -> list[str]:
        """Hashes of a user's module, and of the modules beside it that it names."""
        hashes, waiting = {}, [file]
        while waiting:
            module = waiting.pop()
            if module not in hashes:
                hashes[module] = self.sources.watch(module).sha256
                code = module.read_bytes()
                waiting += [p for p in sorted(file.parent.glob("*.py")) if p.stem.encode() in code]
        return list(hashes.values())


BUILT_IN: dict[str, Callable[[Features], list[Step]]] = {
    "mfcc": Features.mean_mfcc,
    "ivector": Features.ivectors,
    "gs": lambda features: features.supervectors(features.frames),
    "dbf": lambda features: features.bottlenecks,
    "dr": lambda features: features.supervectors(features.bottlenecks),
}
