"""Settings of the phone paper's pipeline. "Our choice" marks what the paper leaves open."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import PositiveInt, model_validator

from earmark.config.base import Section, setting

KernelName = Literal["cosine", "gaussian"]


class Frames(Section):
    window_ms: float = setting(30, "Length of a Hamming-windowed frame.", ge=5, le=200)
    overlap: float = setting(0.5, "Share of a frame that the next one covers too.", ge=0, le=0.9)


class Vad(Section):
    range_db: float = setting(
        30, "Frames this far below the loud ones are pauses. Our choice.", gt=0
    )


class Mfcc(Section):
    coefficients: int = setting(13, "Cepstra per frame; deltas triple them.", ge=2, le=64)
    filters: int = setting(26, "Mel filters. Our choice.", ge=2, le=80)
    preemphasis: float = setting(0.97, "First-order high-pass. Our choice.", ge=0, le=1)
    delta_reach: int = setting(2, "Frames to each side for a delta. Our choice.", ge=1, le=20)

    @model_validator(mode="after")
    def _enough_filters(self) -> Self:
        if self.coefficients > self.filters:
            raise ValueError("coefficients cannot exceed filters")
        return self


class Context(Section):
    width: int = setting(31, "Frames in the window around each frame. Our choice.", ge=1, le=201)
    kept: int = setting(16, "DCT coefficients kept per feature: 16 x 39 = 624.", ge=1)
    frames: int = setting(40_000, "Contexts sampled for training.", ge=100, le=2_000_000)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.kept > self.width:
            raise ValueError("kept cannot exceed width")
        return self


class Ubm(Section):
    components: int = setting(256, "Gaussians in the background model.", ge=1, le=4096)
    iterations: int = setting(20, "EM iterations. Our choice.", ge=1)
    frames: int = setting(250_000, "Frames sampled for training.", ge=100, le=10_000_000)
    variance_floor: float = setting(0.001, "Least variance, as a share of the overall one.", gt=0)


class Supervector(Section):
    relevance: float = setting(16, "MAP relevance factor. Our choice.", gt=0)


class Ivector(Section):
    rank: int = setting(100, "Length of an i-vector. Our choice.", ge=1, le=600)
    iterations: int = setting(5, "EM iterations. Our choice.", ge=1)
    recordings: int = setting(3000, "Recordings sampled for training.", ge=2)
    weighted: bool = setting(
        True, "Weight each direction by its variability; false leaves them white. Our choice."
    )


class Autoencoder(Section):
    hidden: list[PositiveInt] = setting(
        [500, 500], "Encoder's hidden widths. The depth is our choice."
    )
    bottleneck: int = setting(39, "Width of the narrowest layer.", ge=1)
    steps: int = setting(300, "Training steps with Adam. Our choice.", ge=1)
    batch_size: int = setting(256, "Contexts per step. Our choice.", ge=2)
    learning_rate: float = setting(0.001, "Adam's step size. Our choice.", gt=0, le=1)
    accelerator: Literal["auto", "cpu", "gpu"] = setting(
        "auto", "auto takes a GPU if there is one."
    )
    threads: int = setting(2, "Fixed here, not by --cores, as rounding depends on it.", ge=1)


class Kernels(Section):
    mfcc: KernelName = setting("gaussian", "For mean MFCCs: cosine or gaussian.")
    ivector: KernelName = setting("cosine", "For i-vectors.")
    gs: KernelName = setting("cosine", "For Gaussian supervectors.")
    dbf: KernelName = setting("gaussian", "For mean bottlenecks.")
    dr: KernelName = setting("cosine", "For supervectors of bottlenecks.")
    neighbours: int = setting(5, "Q: the neighbours that set the Gaussian kernel's scale.", ge=1)


class Fusion(Section):
    features: list[str] = setting(["gs", "dbf"], "What fusion1, 2 and 3 fuse.", min_length=2)


class Spectral(Section):
    anchors: int = setting(
        6000,
        "Exact up to this many recordings; further ones are placed by Nystrom's formula.",
        ge=10,
    )


class Kmeans(Section):
    starts: int = setting(10, "Random starts; the best is kept. Our choice.", ge=1)


class Feature(Section):
    """A researcher's own feature: a function of the samples, a table of vectors, or a model."""

    function: str | None = None
    vectors: str | None = None
    onnx: str | None = None
    kernel: KernelName = "cosine"

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if [self.function, self.vectors, self.onnx].count(None) != 2:
            raise ValueError("give one of function (FILE.py:NAME), vectors (a CSV file) and onnx")
        return self


class OwnMethod(Section):
    features: list[str] = setting(..., "The features to fuse.", min_length=1)
    fusion: int = setting(3, "Which of the paper's fusions.", ge=1, le=3)


class Experiment(Section):
    methods: list[str] = setting([], "Rows of the table. Empty: all methods, your own too.")
    seeds: int = setting(
        3, "Runs per method, with seeds from `seed` up; training too.", ge=1, le=100
    )
    both_kernels: bool = setting(True, "Also run each method under each of the two kernels.")
    sweep: dict[str, list[str]] = setting(
        {}, "Values to cross, such as {ubm.components: [64, 256], seed: [0, 10]}."
    )
    published: dict[str, tuple[float, float]] = setting(
        {}, "A paper's [NMI, ACC] by method, printed beside the measured figures and marked so."
    )
