"""Settings of the voice hierarchy and its classifiers."""

from __future__ import annotations

from typing import Literal

from earmark.config.base import Section, setting

Distance = Literal[
    "auto", "voiceprint", "supervector", "dtw", "dtw-squared", "euclidean", "manhattan", "canberra",
    "minkowski1", "minkowski2", "minkowski3", "minkowski4", "minkowski5",
    "minkowski6", "minkowski7", "minkowski8", "minkowski9", "minkowski10",
]  # fmt: skip
Linkage = Literal["ward", "average", "complete", "single", "weighted", "centroid", "median"]


class Voices(Section):
    groups: int | None = setting(None, "Number of groups; null estimates it.", ge=1)
    cepstra: Literal["mfcc", "lpc"] = setting(
        "mfcc", "For audio, unless by voiceprint: mfcc, or the paper's 12 lpc cepstra."
    )
    layout: Literal["auto", "table", "blocks"] = setting(
        "auto", "For series files: table (a series per row) or blocks (a time step per row)."
    )
    label_column: Literal["auto", "first", "last", "none"] = setting(
        "auto", "For series tables without a header: first, last or none."
    )
    label: str | None = setting(
        None, "Column of the labels file; null takes speaker, label, class or else the first."
    )
    distance: Distance = setting(
        "auto",
        "dtw, dtw-squared, euclidean, manhattan, canberra, minkowski1 to minkowski10 or, for "
        "audio, voiceprint or supervector. auto: voiceprint for audio, dtw for series.",
    )
    embedding: str = setting(
        "auto",
        "One of your features, to use in place of Earmark's voiceprint. auto: `method` if it is "
        "one of them, else voiceprint.",
    )
    band: int | None = setting(None, "Steps that DTW may stray from the diagonal; null: any.", ge=0)
    z_normalise: bool = setting(False, "Give each channel of each series mean 0 and deviation 1.")
    per_step: bool = setting(
        True, "Link on the root of the DTW cost per step, so that long series are not far from all."
    )
    linkage: Linkage = setting(
        "ward",
        "Unless by voiceprint: ward, average, complete, single, weighted, centroid or median.",
    )
    max_cells: float = setting(2e11, "Refuse DTW with more matrix cells than this in all.", gt=0)
    block_cells: float = setting(2e9, "DTW cells per job.", ge=1000)


class Classifiers(Section):
    target: Literal["auto", "groups", "labels"] = setting(
        "auto",
        "What the rules learn: groups or labels. auto: labels if there are any, "
        "unless groups have names.",
    )
    names: dict[int, str] = setting(
        {}, "Your names for the groups, such as {1: caller, 2: courier}."
    )
    steps: int | None = setting(
        None,
        "Steps that series are resampled to; null: their common length, else 16.",
        ge=2,
        le=1024,
    )
    paper_tables: bool = setting(
        False, "With voiceprints, also learn every model on the time, Haar and shape tables."
    )
    folds: int = setting(10, "Cross-validation folds.", ge=2)
    max_rules: int = setting(40, "Rules in the scorecard.", ge=1, le=500)
