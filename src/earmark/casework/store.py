"""Saved models and calibrations: `model.json` beside `arrays.npz`, with no pickle in either."""

from __future__ import annotations

import hashlib
import json
from inspect import signature
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from earmark.errors import EarmarkError
from earmark.version import __version__

FORMAT = 2
VERSION = "format_version"
T = TypeVar("T")
DEVICES, VOICES, CALIBRATION = "devices model", "voices model", "calibration"
USUAL_PLACES = {
    DEVICES: ("devices/model", "model"),
    VOICES: ("voices/model", "model"),
    CALIBRATION: ("calibration",),
}


def _checksum(kind: str, values: dict[str, Any], arrays: bytes) -> str:
    return hashlib.sha256(json.dumps([kind, values], sort_keys=True).encode() + arrays).hexdigest()


def write_model(folder: Path, kind: str, content: dict[str, Any]) -> None:
    arrays: dict[str, Any] = {name: x for name, x in content.items() if isinstance(x, np.ndarray)}
    values = json.loads(json.dumps({name: x for name, x in content.items() if name not in arrays}))
    folder.mkdir(exist_ok=True)
    np.savez(folder / "arrays.npz", allow_pickle=False, **arrays)
    head = {VERSION: FORMAT, "kind": kind, "written_by": f"earmark {__version__}"}
    head["sha256"] = _checksum(kind, values, (folder / "arrays.npz").read_bytes())
    (folder / "model.json").write_text(
        json.dumps(head | {"values": values}, indent=1) + "\n", "utf-8"
    )


def find_model(given: Path, *kinds: str) -> Path:
    """The `model.json` in `given`, or in its usual place under an output folder."""
    places = dict.fromkeys(
        [given, *(given / place for kind in kinds for place in USUAL_PLACES[kind])]
    )
    found = [place for place in places if (place / "model.json").is_file()]
    if len(found) != 1:
        problem = f"both {found[0]} and {found[1]}: name one" if found else "no model.json"
        raise EarmarkError(f"Expected a {' or '.join(kinds)} in {given}, but it holds {problem}.")
    return found[0] / "model.json"


def stated_hash(file: Path) -> dict[str, str]:
    """For run.json: the checksum in a model.json that `write_model` wrote or `read_model` read."""
    head = json.loads(file.read_bytes())
    return {f"{CALIBRATION if head['kind'] == CALIBRATION else 'model'}_sha256": head["sha256"]}


def read_model(given: Path, *kinds: str) -> tuple[str, dict[str, Any]]:
    """The kind and content of the model that `find_model` finds, with its `VERSION`."""
    folder, is_newer = find_model(given, *kinds).parent, False
    try:
        head = json.loads((folder / "model.json").read_bytes())
        version = head[VERSION]
        is_newer = version > FORMAT
        kind, values, arrays = head["kind"], head["values"], (folder / "arrays.npz").read_bytes()
        is_whole = version >= 1 and head["sha256"] == _checksum(kind, values, arrays)
    except (OSError, ValueError, KeyError, TypeError):
        is_whole = False
    if is_newer:
        raise EarmarkError(
            f"{folder} has format version {version}, from a newer Earmark; "
            f"this one reads up to version {FORMAT}. Upgrade Earmark."
        )
    if not is_whole:
        raise EarmarkError(
            f"{folder} is damaged: a file is missing, or was changed after it was saved."
        )
    if kind not in kinds:
        raise EarmarkError(f"{folder} is a {kind}, but this command needs a {' or '.join(kinds)}.")
    with np.load(folder / "arrays.npz", allow_pickle=False) as file:
        return kind, values | dict(file) | {VERSION: version}


def restored(kind: type[T], stored: dict[str, Any]) -> T:
    """A dataclass from those of the `stored` values that it has a field for."""
    return kind(**{name: stored[name] for name in signature(kind).parameters})
