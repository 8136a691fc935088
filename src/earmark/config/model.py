"""The one typed config. `config/config.yaml` is rendered from it."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import field_validator, model_validator

from earmark.config import paper
from earmark.config.base import Section, setting
from earmark.config.voices import Classifiers, Voices
from earmark.errors import nearest
from earmark.methods.clustering.methods import CHANNEL, FEATURES, METHODS, Method


class Shards(Section):
    size: int = setting(2048, "Most files per job; 1 gives every file its own.", ge=1)
    megabytes: float = setting(256, "Most decoded audio per job, roughly.", gt=0)
    at_least: int = setting(2, "Split even a small folder about this many ways.", ge=1, le=65536)


class Segments(Section):
    pieces: int | None = setting(None, "Cut each file into this many pieces.", ge=1)
    seconds: float | None = setting(None, "Or into pieces of about this length.", ge=0.5)

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.pieces and self.seconds:
            raise ValueError("set pieces or seconds, not both")
        return self


class Channel(Section):
    min_confidence: float = setting(0.15, "Below this a recording is left unassigned.", ge=0, le=1)
    anchors: int = setting(
        2000, "Recordings that the tree is grown on; all others then join its sessions.", ge=100
    )


class Report(Section):
    title: str = setting("", "The case's title or number, printed on every page.")
    examiner: str = setting("", "Who answers for the report, printed on every page.")
    clips: int = setting(1000, "Most recordings with audio inside a report; 0 embeds none.", ge=0)


class Resources(Section):
    gpus: int = setting(0, "GPUs that auto-encoder training asks a cluster for.", ge=0, le=1)


class Config(Section):
    audio: str | list[str] | None = setting(
        None, "A folder, zip or file of recordings, or a list. With no audio or series: the demo."
    )
    series: list[str] = setting([], "Series files to group as voices, read as one set.")
    labels: str | None = setting(None, "A labels CSV, or `folders`. Clustering never sees labels.")
    references: str | None = setting(
        None, "For `case`: a folder with a subfolder of recordings for each seized handset."
    )
    calibration: str | None = setting(None, "For `case`: the output of `calibrate`, for ratios.")
    out: str = setting("results", "Folder for the results.", min_length=1)
    method: str = setting(
        CHANNEL,
        "channel, mfcc, ivector, gs, dbf, dr, fusion1, fusion2, fusion3 or one of your own.",
    )
    devices: int | None = setting(None, "Number of phones; null estimates it.", ge=1)
    seed: int = setting(0, "Seed of every random choice.", ge=0, lt=2**31)

    shards: Shards = setting(
        {}, "How files are shared out among jobs. Results do not depend on it."
    )
    segments: Segments = setting({}, "Cutting long files at pauses; off when both are null.")
    channel: Channel = setting({}, "The default method.")
    frames: paper.Frames = setting({}, "Framing for voice activity detection and MFCCs.")
    vad: paper.Vad = setting({}, "Energy-based voice activity detection.")
    mfcc: paper.Mfcc = setting({}, "Mel-frequency cepstral coefficients.")
    context: paper.Context = setting({}, "The auto-encoder's input.")
    ubm: paper.Ubm = setting({}, "The universal background model.")
    supervector: paper.Supervector = setting({}, "Supervectors of adapted means.")
    ivector: paper.Ivector = setting({}, "The total-variability model.")
    autoencoder: paper.Autoencoder = setting({}, "The batch-normalised auto-encoder, with ReLU.")
    kernels: paper.Kernels = setting({}, "The kernel for each feature. Our choice.")
    fusion: paper.Fusion = setting({}, "The paper's fusions.")
    spectral: paper.Spectral = setting({}, "The spectral embedding.")
    kmeans: paper.Kmeans = setting({}, "k-means on the embedding.")
    features: dict[str, paper.Feature] = setting(
        {},
        "Your features: {NAME: {function: FILE.py:NAME}}, {NAME: {vectors: FILE.csv}} or "
        "{NAME: {onnx: FOLDER or hf:OWNER/NAME}}.",
    )
    methods: dict[str, paper.OwnMethod] = setting(
        {}, "Your fusions: {NAME: {features: [gs, mine], fusion: 3}}."
    )
    experiment: paper.Experiment = setting({}, "`earmark experiment`.")
    voices: Voices = setting({}, "The voice hierarchy.")
    classifiers: Classifiers = setting({}, "Readable rules for the voices.")
    report: Report = setting({}, "The HTML reports.")
    resources: Resources = setting({}, "Requests to a cluster.")

    model_config = Section.model_config | {"validate_default": True}

    @field_validator("method")
    @classmethod
    def _any_case(cls, name: str) -> str:
        return name.lower() if name.lower() in (*METHODS, CHANNEL) else name

    @property
    def audio_paths(self) -> list[str]:
        return (
            [self.audio] if isinstance(self.audio, str) and self.audio else list(self.audio or [])
        )

    def all_methods(self) -> dict[str, Method]:
        """The paper's methods and the user's. `channel` is not among them."""
        table = METHODS | {name: Method((name,)) for name in self.features}
        table |= {name: Method(tuple(m.features), m.fusion) for name, m in self.methods.items()}
        fused = tuple(self.fusion.features)
        return {name: Method(m.features or fused, m.fusion) for name, m in table.items()}

    def own_method(self) -> str | None:
        """`method`, if it is one of the user's features."""
        return self.method if self.method in self.features else None

    def kernel_of(self, feature: str) -> Literal["cosine", "gaussian"]:
        own = self.features.get(feature)
        return own.kernel if own else getattr(self.kernels, feature)

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        own = [*self.features, *self.methods]
        if taken := [name for name in own if name in (*METHODS, CHANNEL) or own.count(name) > 1]:
            raise ValueError(f"features, methods: the name {taken[0]!r} is taken")
        methods, features = [*self.all_methods(), CHANNEL], [*FEATURES, *self.features]
        uses = [
            ("method", [self.method], methods),
            ("fusion.features", self.fusion.features, features),
        ]
        uses += [("experiment.methods", self.experiment.methods, methods)]
        uses += [
            (f"methods.{name}.features", m.features, features) for name, m in self.methods.items()
        ]
        uses += [
            ("voices.embedding", [self.voices.embedding], ["auto", "voiceprint", *self.features])
        ]
        for key, names, known in uses:
            for name in names:
                if name not in known:
                    raise ValueError(
                        f"{key}: {name!r} is unknown; did you mean {nearest(name, known)!r}?"
                    )
        return self
