"""What it takes to repeat a run."""

from __future__ import annotations

import hashlib
import json
import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from earmark.libraries import LIBRARIES, release
from earmark.version import __version__

Files = Sequence[Mapping[str, Any]]


def write_record(
    path: Path, provenance: Mapping[str, Any], files: Files, scores: Mapping[str, float]
) -> dict[str, Any]:
    """`inputs_sha256` is the hash of the files' own hashes, sorted, one to a line."""
    versions = {"earmark": __version__, "python": platform.python_version()}
    versions |= {name: release(module) for module, name in LIBRARIES.items() if release(module)}
    hashes = "".join(sorted(f"{row['sha256']}\n" for row in files if row["sha256"]))
    record = {
        "command": provenance["command"],
        "seed": provenance["config"]["seed"],
        "inputs_sha256": hashlib.sha256(hashes.encode()).hexdigest(),
        "scores": scores,
        "versions": versions,
        "config": provenance["config"],
    }
    path.write_text(json.dumps(record, indent=1) + "\n", "utf-8")
    return record
