"""The steps that group voices and learn rules for them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from earmark.config.voices import Voices
from earmark.errors import EarmarkError
from earmark.files.labels import Labels, read_labels, voice_labels
from earmark.limits import MAX_VOICES
from earmark.workflow.planning import results
from earmark.workflow.planning.features import Features
from earmark.workflow.planning.sources import Sources
from earmark.workflow.step import Step

WARPED = ("dtw", "dtw-squared")
SPARE_SHARE = 0.05  # of the budget, for the comparison of distances that nobody asked for
NOT_COMPARED = "The comparison of distances leaves out DTW, which would take too long here."


@dataclass
class Input:
    """`gather` is the step that gives the series; `cells` is their DTW's size, where known."""

    gather: Step
    cells: float
    labels: Labels | None
    vectors: list[Step] = field(default_factory=list)
    report_inputs: dict[str, Any] = field(default_factory=dict)
    report_settings: dict[str, Any] = field(default_factory=dict)


def _check_count(count: int, options: Voices) -> None:
    if count > MAX_VOICES:
        raise EarmarkError(
            f"{count:,} voiceprints are more than the hierarchy's limit of {MAX_VOICES:,}. "
            "Group a sample, then place the rest with `earmark assign`."
        )
    if count < max(options.groups or 0, 2):
        raise EarmarkError(
            f"There are {count} voiceprint(s): too few for {options.groups or 'any'} group(s)."
        )


def _cells(lengths: list[int], band: int | None) -> float:
    import numpy as np

    from earmark.methods.voices.cells import row_cells

    return float(row_cells(np.sort(lengths), band).sum())


def _audio_cells(sources: Sources, most: float) -> float:
    """An upper bound, as if there were no pauses. Reading stops once it is past `most`."""
    from earmark.files.audio.recordings import Reader
    from earmark.methods.frontend.frames import framing

    config, lengths = sources.config, []
    hop = framing(**config.frames.model_dump())[1]
    for samples in Reader(str(sources.root), sources.entries, **config.segments.model_dump()):
        lengths.append(len(samples) // hop + 1)
        if (len(lengths) < 64 or len(lengths) % 64 == 0) and _cells(
            lengths, config.voices.band
        ) > most:
            break
    return _cells(lengths, config.voices.band)


def _from_audio(sources: Sources, distance: str) -> Input:
    config, options, labels = sources.config, sources.config.voices, sources.labels(needs=None)
    files = sum(map(len, sources.shards))
    if files > MAX_VOICES or not config.segments.model_dump(exclude_none=True):
        _check_count(files, options)
    features, is_lpc = Features(sources, config), options.cepstra == "lpc"
    frames = features.lpc_frames if is_lpc else features.frames
    budget = options.max_cells * (1 if distance in WARPED else SPARE_SHARE)
    cells = _audio_cells(sources, budget) if labels or distance in WARPED else math.inf
    settings = {
        "channels": None if is_lpc else config.mfcc.coefficients,
        "is_whole": cells <= budget,
    }
    settings["steps"] = config.classifiers.steps
    found = Input(
        sources.plan.add("series:gather_series", {"shards": frames}, settings), cells, labels
    )
    front = {
        name: getattr(config, name).model_dump()
        for name in ("frames", "vad", "mfcc", "segments", "supervector")
    }
    found.report_inputs = {"readers": features.speech}
    found.report_settings = sources.account(features.speech) | {
        "front": front | {"cepstra": options.cepstra}
    }
    if distance == "supervector":
        found.vectors = features.supervectors(frames)
        found.report_inputs |= {"ubm": features.ubm(frames), "vectors": found.vectors}
    return found


def _from_files(sources: Sources) -> Input:
    from earmark.files.series.blocks import SIZES
    from earmark.files.series.read import read_series

    config, options = sources.config, sources.config.voices
    paths = [Path(name).expanduser().absolute() for name in config.series] or [
        sources.audio.parent / "voices.ts"
    ]
    beside = [path.with_name(SIZES + path.name) for path in paths]
    files = [
        sources.watch(path) for path in dict.fromkeys(paths + list(filter(Path.is_file, beside)))
    ]
    layout = {"layout": options.layout, "label_column": options.label_column}
    read = read_series(paths, **layout)
    _check_count(len(read.ids), options)
    own = {name: label for name, label in zip(read.ids, read.labels, strict=True) if label}
    labels = Labels({"label": own}, []) if own else None
    if config.labels:
        sources.watch(Path(config.labels))
        labels = read_labels(config.labels, read.ids, needs=None)
    listed = [entry[:2] for entry in files]
    gather = sources.plan.add(
        "series:gather_series",
        settings={"steps": config.classifiers.steps, **layout},
        aside={"files": list(map(str, paths))},
        identity=listed,
        megabytes=sum(entry.weight for entry in files) / 2**20,
    )
    found = Input(gather, _cells(list(map(len, read.series)), options.band), labels)
    found.report_settings = {"listed": listed, "is_demo": sources.is_demo, "layout": layout}
    return found


def _blocks(sources: Sources, found: Input, space: Mapping[str, Any]) -> list[Step]:
    parts = min(math.ceil(found.cells / sources.config.voices.block_cells), MAX_VOICES) or 1
    return [
        sources.plan.add(
            "hierarchy:warp_block",
            {"series": found.gather},
            {"space": space, "part": part, "parts": parts},
            threads=2,
        )
        for part in range(parts)
    ]


def plan_voices(sources: Sources) -> None:
    config, options, add = sources.config, sources.config.voices, sources.plan.add
    is_audio = bool(config.audio) and not config.series
    distance = (
        options.distance if options.distance != "auto" else "supervector" if is_audio else "dtw"
    )
    if distance == "supervector" and not is_audio:
        raise EarmarkError("voices.distance: supervector needs audio, not series files.")
    found = _from_audio(sources, distance) if is_audio else _from_files(sources)
    if distance in WARPED and found.cells > options.max_cells:
        raise EarmarkError(
            f"DTW would need {found.cells:.1e} cells or more, "
            f"past the budget of {options.max_cells:.1e}. "
            "Set voices.band, use fewer or shorter series, choose another voices.distance "
            "(supervector suits long speech), or raise voices.max_cells."
        )
    space = {"distance": distance} | options.model_dump(include={"band", "z_normalise", "per_step"})
    series = {"series": found.gather}
    measured = (
        {"blocks": _blocks(sources, found, space)}
        if distance in WARPED
        else {"vectors": found.vectors}
    )
    tree = add(
        "hierarchy:link_voices",
        series | measured,
        {"space": space, "linkage": options.linkage},
        threads=2,
    )
    cut = add("hierarchy:cut_hierarchy", series | {"hierarchy": tree}, {"groups": options.groups})

    labels = voice_labels(found.labels, options.label) if found.labels else {}
    rules = config.classifiers
    if rules.target == "labels" and not labels:
        raise EarmarkError("classifiers.target is labels, but there are none: give --labels.")
    on_labels = rules.target == "labels" or (rules.target == "auto" and labels and not rules.names)
    target = (
        {"labels": labels} if on_labels else {"names": {str(k): v for k, v in rules.names.items()}}
    )
    settings = {"folds": rules.folds, "max_rules": rules.max_rules, "seed": config.seed, **target}
    inputs = series | {"hierarchy": tree, "cut": cut, **found.report_inputs}
    inputs["rules"] = add(
        "rules:learn_rules", series | ({} if on_labels else {"cut": cut}), settings, threads=2
    )
    notes = list(found.labels.notes) if found.labels else []
    if labels:
        affordable = [
            name
            for name in WARPED
            if found.cells <= SPARE_SHARE * options.max_cells or name == distance
        ]
        notes += [NOT_COMPARED] * (not affordable)
        warped = [_blocks(sources, found, space | {"distance": name}) for name in affordable]
        settings = {
            "names": affordable,
            "space": space,
            "linkage": options.linkage,
            "labels": labels,
        }
        inputs["comparison"] = add(
            "hierarchy:compare_distances", series | {"warped": warped, "hierarchy": tree}, settings
        )
    settings = {
        "space": space,
        "linkage": options.linkage,
        "labels": labels,
        "label": options.label,
        "notes": notes,
    }
    settings["columns"] = found.labels.columns if found.labels else {}
    add(
        "voices:report_voices",
        inputs,
        settings | found.report_settings,
        aside={"provenance": sources.provenance()},
        results=results.VOICES,
    )
