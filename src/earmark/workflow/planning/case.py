"""A case's references and its calibration."""

from __future__ import annotations

import os
from itertools import islice
from pathlib import Path
from typing import Any

from earmark.errors import EarmarkError
from earmark.files.inventory import listed_facts
from earmark.workflow.digest import code_digest
from earmark.workflow.plan import Aside, Job, once_per_run
from earmark.workflow.planning.inputs import keeps_excerpts
from earmark.workflow.shards import make_shards

MOST_HEARD, HEARD = 200, 60  # files, and seconds of each, in search of speech


@once_per_run
def has_voices(job: Job) -> bool:
    """Whether two exhibits hold speech. With fewer, handsets are named but no voices grouped."""
    from earmark.files.audio.recordings import Reader
    from earmark.files.audio.samples import Span
    from earmark.methods.samples import RATE
    from earmark.methods.speakers.voiceprint import take_voiceprint

    entries = [entry for shard in job.sources.shards for entry in shard.entries][:MOST_HEARD]
    reader = Reader(str(job.sources.root), entries)
    starts = (Span(one, 0, min(len(one), HEARD * RATE)) for one in reader)
    heard = (one for one in starts if take_voiceprint(one).seconds)
    return len(list(islice(heard, 2))) == 2


def is_wanted(job: Job) -> bool:
    return "case" in job.plan.wanted


def voiceprint_code(_: Job) -> str:
    return code_digest("earmark.steps.speakers")


def voiceprints_ahead(job: Job) -> Aside:
    """A case needs both spectra and voiceprints, so the job that decodes a file takes both."""
    function = "earmark.methods.speakers.voiceprint:take_voiceprint"
    return Aside({"function": function, "code": voiceprint_code(job)} if is_wanted(job) else None)


def batches(job: Job) -> list[dict[str, Any]]:
    """The references' shards."""
    entries = job.sources.references.entries if job.sources.references else []
    candidates = [entry for entry in entries if not entry.reason]
    return [{"batch": one} for one in make_shards(candidates, **job.config.shards.model_dump())]


def batch_audio(job: Job) -> Aside:
    """The arguments of a `Reader` of the job's batch."""
    assert job.sources.references
    entries = job.wildcards["batch"].entries
    content = [[entry.path, entry.sha256] for entry in entries]
    source = {"root": str(job.sources.references.root), "files": entries}
    return Aside(source | {"keeps_excerpts": keeps_excerpts(job)}, content)


def references(job: Job) -> Aside | None:
    """Their folder, each file's handset, and which of the input's files they are themselves."""
    if not (found := job.sources.references):
        return None
    places = {os.path.normpath(found.root / entry.path) for entry in found.entries}
    paths = (entry.path for entry in job.sources.entries)
    facts: dict[str, Any] = {
        "handsets": found.handsets,
        "others": listed_facts(found.entries),
        "in_input": [path for path in paths if os.path.normpath(job.sources.root / path) in places],
    }
    exhibits = {entry.path for entry in job.sources.entries if not entry.reason}
    if exhibits and exhibits.issubset(facts["in_input"]):
        raise EarmarkError("Every recording of the input is one of the references: give exhibits.")
    return Aside(facts | {"root": str(found.root)}, facts)


def calibration(job: Job) -> Aside | None:
    """A calibration that cannot be used starts no job."""
    if not job.config.calibration:
        return None
    from earmark.casework import store
    from earmark.casework.calibration import Calibration

    folder = Path(job.config.calibration).expanduser().absolute()
    Calibration.load(folder)
    return Aside(str(folder), store.stated_hash(store.find_model(folder, store.CALIBRATION)))
