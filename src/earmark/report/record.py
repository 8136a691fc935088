"""What it takes to repeat a run."""

from __future__ import annotations

import hashlib
import json
import platform
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from earmark.libraries import LIBRARIES, release
from earmark.version import __version__

Files = Sequence[Mapping[str, Any]]


def inputs_hash(files: Files) -> str:
    """The hash of the files' own hashes, sorted, one to a line."""
    hashes = "".join(sorted(f"{row['sha256']}\n" for row in files if row["sha256"]))
    return hashlib.sha256(hashes.encode()).hexdigest()


def write_record(
    path: Path,
    provenance: Mapping[str, Any],
    files: Files,
    scores: Mapping[str, float],
    **more: Any,
) -> dict[str, Any]:
    """`more` is for `model_sha256`, `calibration_sha256` or `case_sha256`."""
    versions = {"earmark": __version__, "python": platform.python_version()}
    versions |= {name: release(module) for module, name in LIBRARIES.items() if release(module)}
    record = {
        "command": provenance["command"],
        "date": datetime.now().astimezone().isoformat(timespec="seconds"),
        "seed": provenance["config"]["seed"],
        "inputs_sha256": inputs_hash(files),
        "labels_sha256": provenance["labels_sha256"],
        **more,
        "scores": scores,
        "versions": versions,
        "config": provenance["config"],
    }
    path.write_text(json.dumps(record, indent=1) + "\n", "utf-8")
    return record
