"""Recheck every exhibit's hash against the record of a case."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.errors import EarmarkError
from earmark.files.folder import RECORD
from earmark.files.listing import folder_of, list_files
from earmark.files.tables import read_table
from earmark.files.text import printable
from earmark.report.record import inputs_hash

FILES = "files.csv"
Rows = list[dict[str, Any]]


def find_case(given: Path) -> Path | None:
    """The `case/` folder that `given` is or holds, even if its record is no longer whole."""
    marks = (FILES, "handsets.csv")
    return next((p for p in (given / "case", given) if any((p / m).is_file() for m in marks)), None)


def _recorded(case: Path) -> Rows:
    try:
        rows = [row for _, row in read_table(case / FILES, ["path"])]
        stated = json.loads((case / RECORD).read_bytes())["inputs_sha256"]
        if inputs_hash(rows) == stated and all(row["role"] for row in rows):
            return rows
    except (OSError, ValueError, KeyError, TypeError, EarmarkError):
        pass
    raise EarmarkError(
        f"The record in {case} is damaged: {FILES} or {RECORD} is missing, or was changed."
    )


def recheck(case: Path, inputs: Sequence[Path], out: Path) -> tuple[Rows, Rows, str]:
    """The rows of verify.csv, a row for each file that was found, and the verdict.

    A file of the input that is one of the case's references is no addition.
    """
    recorded, home = _recorded(case), case.resolve().parent
    old = {row["path"]: row["sha256"] for row in recorded if row["role"] == "exhibit"}
    references = {row["sha256"] for row in recorded if row["role"] == "reference"} - {""}
    entries = list_files(inputs, out)
    root = folder_of(inputs).resolve()
    if home != root and home.is_relative_to(root):  # the case's results lie among its exhibits
        own = f"{home.relative_to(root).as_posix()}/"
        entries = [
            entry for entry in entries if entry.path in old or not entry.path.startswith(own)
        ]
    new, rows = {printable(entry.path): entry for entry in entries}, []
    gone = defaultdict(list)
    for path in sorted(old.keys() - new.keys(), reverse=True):
        gone[old[path]].append(path)

    def note(path: str, finding: str, was: str, now: str, detail: str) -> None:
        rows.append({"id": path, "finding": finding, "was": was, "now": now, "detail": detail})

    for path, (_, sha256, reason, *_) in new.items():
        if path in old and old[path] != sha256:
            finding = "changed" if sha256 else "unusable"
            note(path, finding, old[path], sha256, "its content differs" if sha256 else reason)
        elif path not in old and sha256 and gone[sha256]:
            note(path, "renamed", sha256, sha256, f"its content is that of {gone[sha256].pop()}")
        elif path not in old and sha256 not in references:
            note(path, "added", "", sha256, "in the input, but not in the case")
    for sha256, paths in gone.items():
        for path in paths:
            note(path, "missing", sha256, "", "in the case, but not in the input")
    files = [
        {"path": entry.path, "sha256": entry.sha256}
        | {"status": "used" if entry.sha256 else "skipped"}
        | {"reason": "" if entry.sha256 else entry.reason}
        for entry in entries
    ]
    hashed, kinds = sum(map(bool, old.values())), {row["finding"] for row in rows}
    verdict = f"All {hashed} files of the case are as they were"
    verdict += f"{', but some have other names' * bool(kinds)}."
    if hashed < len(old):
        verdict += f" {len(old) - hashed} more could not be read then, and have no hash."
    return rows, files, "The input differs from the case." if kinds - {"renamed"} else verdict
