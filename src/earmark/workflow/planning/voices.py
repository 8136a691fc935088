"""How voices are measured: the distance, the blocks of DTW, and what the rules learn."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from earmark.config.voices import Voices
from earmark.errors import EarmarkError
from earmark.files.inventory import require_usable, skipped
from earmark.files.labels import Labels, read_labels, voice_labels
from earmark.limits import FEW_VOICES, MAX_VOICES
from earmark.workflow.plan import Aside, Job, once_per_run
from earmark.workflow.planning.inputs import other_files
from earmark.workflow.sources import Sources

WARPED = ("dtw", "dtw-squared")
SPARE_SHARE = 0.05  # of the budget, for the comparison of distances that nobody asked for
NOT_COMPARED = "The comparison of distances leaves out DTW, which would take too long here."


class Survey(NamedTuple):
    """What a look at the input tells."""

    cells: float  # of its DTW, where known
    labels: Labels | None
    gathering: dict[str, Any]  # how to make one set of series of it
    account: dict[str, Any]  # what the report and the model say of it
    notes: Sequence[str] = ()  # on how the input was read


def _check_count(count: int, options: Voices, most: float = MAX_VOICES) -> None:
    if count > most:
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


def _survey_audio(job: Job) -> Survey:
    config, options, labels = job.config, job.config.voices, job.sources.labels(needs=None)
    files = sum(len(shard.entries) for shard in job.sources.shards)
    if not files:
        require_usable(map(skipped, job.sources.entries))
    most = math.inf if is_voiceprint(job) else MAX_VOICES
    if files > most or not config.segments.model_dump(exclude_none=True):
        _check_count(files, options, most)
    budget = options.max_cells * (1 if is_warped(job) else SPARE_SHARE)
    is_needed = is_warped(job) or (labels and not is_voiceprint(job))
    cells = _audio_cells(job.sources, budget) if is_needed else math.inf
    channels = None if options.cepstra == "lpc" else config.mfcc.coefficients
    front = config.model_dump(include={"frames", "vad", "mfcc", "segments", "supervector"})
    account = {"others": other_files(job), "front": front | {"cepstra": options.cepstra}}
    return Survey(cells, labels, {"channels": channels, "is_whole": cells <= budget}, account)


def _survey_files(job: Job) -> Survey:
    from earmark.files.series.blocks import SIZES
    from earmark.files.series.read import read_series

    config, options, sources = job.config, job.config.voices, job.sources
    paths = [Path(name).expanduser().absolute() for name in config.series]
    paths = paths or [sources.root.parent / "voices.ts"]
    beside = filter(Path.is_file, (path.with_name(SIZES + path.name) for path in paths))
    files = [sources.watch(path) for path in dict.fromkeys([*paths, *beside])]
    layout = options.model_dump(include={"layout", "label_column"})
    read = read_series(paths, **layout)
    _check_count(len(read.ids), options)
    own = {name: label for name, label in zip(read.ids, read.labels, strict=True) if label}
    labels = Labels({"label": own}, []) if own else None
    if config.labels:
        sources.watch(Path(config.labels))
        labels = read_labels(config.labels, read.ids, needs=None)
    listed = [[entry.path, entry.sha256] for entry in files]
    cells = _cells(list(map(len, read.series)), options.band)
    gathering = {"files": Aside(list(map(str, paths)), listed), **layout}
    return Survey(cells, labels, gathering, {"listed": listed, "layout": layout}, read.notes)


@once_per_run
def _survey(job: Job) -> Survey:
    if (is_supervector(job) or is_voiceprint(job)) and not is_audio(job):
        raise EarmarkError(f"voices.distance: {distance(job)} needs audio, not series files.")
    if job.config.voices.embedding in job.config.features and not is_voiceprint(job):
        raise EarmarkError("voices.embedding needs audio, and voices.distance auto or voiceprint.")
    survey = _survey_audio(job) if is_audio(job) else _survey_files(job)
    if is_warped(job) and survey.cells > job.config.voices.max_cells:
        raise EarmarkError(
            f"DTW would need {survey.cells:.1e} cells or more, "
            f"past the budget of {job.config.voices.max_cells:.1e}. "
            "Set voices.band, use fewer or shorter series, choose another voices.distance "
            "(voiceprint suits long speech), or raise voices.max_cells."
        )
    return survey


def is_audio(job: Job) -> bool:
    return bool(job.config.audio) and not job.config.series


def distance(job: Job) -> str:
    chosen = job.wildcards.get("distance", job.config.voices.distance)
    return chosen if chosen != "auto" else "voiceprint" if is_audio(job) else "dtw"


def is_voiceprint(job: Job) -> bool:
    return distance(job) == "voiceprint"


def has_series(job: Job) -> bool:
    return not is_voiceprint(job)


def adds_paper_tables(job: Job) -> bool:
    return is_voiceprint(job) and job.config.classifiers.paper_tables


def is_compared(job: Job) -> bool:
    """Whether the paper's distances are scored against labels."""
    return has_series(job) and bool(labels(job))


def reader(job: Job) -> str:
    return "voiceprints" if is_voiceprint(job) else "speech"


def own_embedding(job: Job) -> str | None:
    """The user's feature that stands in for Earmark's voiceprint, if any."""
    name = job.config.voices.embedding
    if has_series(job):
        return None
    return (
        job.config.own_method() if name == "auto" else name if name in job.config.features else None
    )


def groups(job: Job) -> int | None:
    """Their number, if it is given. Input that cannot give so many starts no job."""
    _survey(job)
    return job.config.voices.groups


def room(job: Job) -> int:
    """The groups that a hierarchy must have room for. It is the same for all small counts."""
    return max(job.config.voices.groups or 0, FEW_VOICES)


def is_supervector(job: Job) -> bool:
    return distance(job) == "supervector"


def is_warped(job: Job) -> bool:
    return distance(job) in WARPED


def space(job: Job) -> dict[str, Any]:
    options = job.config.voices.model_dump(include={"band", "z_normalise", "per_step"})
    return {"distance": distance(job), **options}


def gathering(job: Job) -> dict[str, Any]:
    return _survey(job).gathering


def _parts(job: Job) -> int:
    return min(math.ceil(_survey(job).cells / job.config.voices.block_cells), MAX_VOICES) or 1


def blocks(job: Job) -> list[dict[str, Any]]:
    return [{"distance": distance(job), "block": part} for part in range(_parts(job))]


def block(job: Job) -> dict[str, int]:
    return {"part": job.wildcards["block"], "parts": _parts(job)}


def compared_names(job: Job) -> list[str]:
    """The kinds of DTW that the comparison of distances can afford."""
    is_cheap = _survey(job).cells <= SPARE_SHARE * job.config.voices.max_cells
    return [name for name in WARPED if is_cheap or name == distance(job)]


def compared(job: Job) -> list[dict[str, str]]:
    return [{"distance": name} for name in compared_names(job)]


@once_per_run
def labels(job: Job) -> dict[str, str]:
    found = _survey(job).labels
    return voice_labels(found, job.config.voices.label) if found else {}


def learns_groups(job: Job) -> bool:
    """Whether the rules learn the groups that were found, and not the labels."""
    options = job.config.classifiers
    if options.target == "labels" and not labels(job):
        raise EarmarkError("classifiers.target is labels, but there are none: give --labels.")
    if options.target == "auto":
        return bool(options.names) or not labels(job)
    return options.target == "groups"


def target(job: Job) -> dict[str, Any]:
    names = {str(group): name for group, name in job.config.classifiers.names.items()}
    return {"names": names} if learns_groups(job) else {"labels": labels(job)}


def account(job: Job) -> dict[str, Any]:
    """What the report says of the input and its labels."""
    survey = _survey(job)
    known = survey.labels or Labels({}, [])
    left_out = [NOT_COMPARED] if is_compared(job) and not compared_names(job) else []
    return survey.account | {
        "columns": known.columns,
        "notes": [*survey.notes, *known.notes, *left_out],
    }
