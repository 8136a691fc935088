"""The audio, its labels, and what a report says of them."""

from __future__ import annotations

from typing import Any

from earmark.errors import EarmarkError
from earmark.files.inventory import listed_facts
from earmark.workflow.plan import Aside, Job, once_per_run

MOST_KEPT = 2000  # files whose excerpts are kept when they are decoded


def is_demo(job: Job) -> bool:
    return job.sources.is_demo


def has_audio(job: Job) -> bool:
    return bool(job.config.audio) or is_demo(job)


def has_series(job: Job) -> bool:
    return bool(job.config.series) or is_demo(job)


def root(job: Job) -> Aside:
    return Aside(str(job.sources.root))


def keeps_excerpts(job: Job) -> bool:
    """In a case, the reports play a large share of the files; in a corpus, hardly any."""
    is_cut = job.config.segments.pieces or job.config.segments.seconds
    return job.config.report.clips > 0 and not is_cut and len(job.sources.entries) <= MOST_KEPT


def first_audio(job: Job) -> Aside:
    """As `shard_audio`, for a step from whose output the reports take their files."""
    value, identity = shard_audio(job)
    return Aside(value | {"keeps_excerpts": keeps_excerpts(job)}, identity)


def shard_audio(job: Job) -> Aside:
    """The arguments of a `Reader` of the job's shard."""
    entries, segments = job.wildcards["shard"].entries, job.config.segments.model_dump()
    content = [[entry.path, entry.sha256] for entry in entries]
    return Aside({"root": str(job.sources.root), "files": entries, **segments}, [content, segments])


def reader(job: Job) -> str:
    return job.wildcards.get("reader", "spectra")


def other_files(job: Job) -> list[Any]:
    """What the listing knows that no decoding tells: files of no use, and a chat's messages."""
    return listed_facts(job.sources.entries)


def device_labels(job: Job) -> dict[str, Any] | None:
    labels = job.sources.labels(needs=None)
    return vars(labels) if labels else None


@once_per_run
def required_labels(job: Job) -> dict[str, Any]:
    if (labels := job.sources.labels(needs="device")) is None:
        raise EarmarkError("This needs labels: give --labels CSV or --labels folders.")
    return vars(labels)


def provenance(job: Job) -> Aside:
    """What a report records about how it was made, and where it will lie."""
    sources, settings = job.sources, job.config.model_dump()
    labels = sources.labels_sha256
    facts = {"command": sources.command, "config": settings, "labels_sha256": labels}
    return Aside(facts | {"out": str(sources.out)}, [settings["report"], labels])
