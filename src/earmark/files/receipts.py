"""Receipts: which files of an output folder Earmark wrote, and what they hold true.

Results that a new one would replace or contradict are first set aside under `outdated/`, so that
they are neither lost nor taken for current. They are deleted only once their successor exists.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from earmark.files.atomic import staged, write_text

OUTDATED = "outdated"
RECEIPTS = "work/current"
SNAKEMAKE_STAMP = ".snakemake_timestamp"


@dataclass(frozen=True)
class Receipt:
    """Paths are relative to the output folder, but for `places`."""

    maker: str  # a rule or a command
    names: list[str]  # its files and folders
    facts: dict[str, str] = field(default_factory=dict)  # such as which recordings it is about
    places: list[str] = field(default_factory=list)  # where it says that its inputs lie
    files: list[str] = field(default_factory=list)  # all that it wrote, also inside its folders

    @property
    def path(self) -> str:
        return f"{RECEIPTS}/{self.maker}.json"

    def clashes(self, other: Receipt) -> bool:
        differs = any(other.facts.get(name, fact) != fact for name, fact in self.facts.items())
        return differs or self.maker == other.maker or not set(self.names).isdisjoint(other.names)


def read_receipts(folder: Path) -> dict[str, Receipt]:
    paths = sorted((folder / RECEIPTS).glob("*.json"))
    return {path.stem: Receipt(**json.loads(path.read_bytes())) for path in paths}


def is_current(out: Path, wanted: Receipt) -> bool:
    """Whether a result exists whole, with the same facts, and its inputs are where it says."""
    found = read_receipts(out).get(wanted.maker)
    return (
        found is not None
        and found.facts == wanted.facts
        and all((out / name).exists() for name in [*wanted.names, *found.files])
        and all(Path(place).exists() for place in found.places)
    )


@contextmanager
def publishing(out: Path, receipt: Receipt) -> Iterator[Path]:
    """A scratch folder to write a result into. If the block succeeds it moves into `out`, and
    then its receipt does."""
    with staged(out, *receipt.names, receipt.path) as stage:
        yield stage
        written = replace(receipt, files=_files(stage, receipt.names))
        (stage / receipt.path).write_text(json.dumps(vars(written)), "utf-8")


def make_way(out: Path, new: Receipt) -> list[Receipt]:
    """Set aside, and return, all that `new` will replace or contradict."""
    old = [receipt for receipt in read_receipts(out).values() if receipt.clashes(new)]
    for receipt in old:
        _shift(out, out / OUTDATED, [*receipt.names, receipt.path])
    if unclaimed := [name for name in new.names if (out / name).exists()]:
        _shift(out, out / OUTDATED, unclaimed)
        old.append(Receipt(new.maker, new.names))
        if not (out / OUTDATED / new.path).exists():
            write_text(out, f"{OUTDATED}/{new.path}", json.dumps(vars(old[-1])))
    return old


def put_back(out: Path, receipts: Iterable[Receipt]) -> None:
    """Undo `make_way` for those that nothing has since replaced or contradicted."""
    standing = read_receipts(out).values()
    for receipt in receipts:
        if not any(map(receipt.clashes, standing)):
            _shift(out / OUTDATED, out, [*receipt.names, receipt.path])
    drop_replaced(out)


def drop_replaced(out: Path) -> None:
    """Delete the outdated results that have a successor. A user's files among them go back."""
    aside, standing = out / OUTDATED, read_receipts(out)
    for maker, old in read_receipts(aside).items():
        if maker in standing:
            for name in _files(aside, old.names):
                is_ours = name in old.files or name.endswith(SNAKEMAKE_STAMP)
                if is_ours or name in standing[maker].files:
                    (aside / name).unlink()
                elif not os.path.lexists(out / name):
                    _shift(aside, out, [name])
            (aside / old.path).unlink()
    _prune(aside)


def withdraw(out: Path, maker: str) -> None:
    """Delete a result that has turned out not to hold."""
    if receipt := read_receipts(out).get(maker):
        for name in [receipt.path, *receipt.files]:
            (out / name).unlink(missing_ok=True)


def _files(root: Path, names: Iterable[str]) -> list[str]:
    """All but real folders, at or under `names`. No link is followed."""
    found = []
    for name in names:
        if (root / name).is_dir() and not (root / name).is_symlink():
            found += _files(root, [f"{name}/{item.name}" for item in (root / name).iterdir()])
        elif os.path.lexists(root / name):
            found.append(name)
    return found


def _shift(source: Path, target: Path, names: list[str]) -> None:
    for name in _files(source, names):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)
    for name in names:
        _prune(source / name)


def _prune(folder: Path) -> None:
    """Remove the empty folders at and under `folder`."""
    for path, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):
            Path(path).rmdir()
