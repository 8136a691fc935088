"""Labels files, matched to the files that were found."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from earmark.errors import EarmarkError, some
from earmark.files.tables import read_table
from earmark.files.text import one_line, printable

FOLDERS = "folders"
KEY_COLUMNS = ("path", "id", "file", "filename", "file name")


@dataclass(frozen=True)
class Labels:
    """`columns[column][path]` is a label. `notes` name the rows that matched no file."""

    columns: dict[str, dict[str, str]]
    notes: list[str]


def _loose(name: str) -> str:
    name = unicodedata.normalize("NFC", printable(name).strip().replace("\\", "/"))
    return re.sub(r"^(\./)+", "", name).casefold()


class PathIndex:
    """Finds the file that a typed path means, whatever its separators and letter case.

    A file in an archive is also found by the end of its path, where only one file has that end.
    """

    def __init__(self, paths: Iterable[str], root: Path | None = None) -> None:
        self._exact = {printable(path): path for path in paths}
        self._loose: dict[str, list[str]] = defaultdict(list)
        for path in self._exact.values():
            self._loose[_loose(path)].append(path)
        self._in_archives: dict[str, list[str]] = defaultdict(list)
        for path in self._exact.values():
            inside = _loose(path).partition(".zip/")[2]
            while inside:
                self._in_archives[inside].append(path)
                inside = inside.partition("/")[2]
        self._folder = f"/{_loose(root.name)}/" if root else None

    def find(self, typed: str) -> str | None:
        if typed in self._exact:
            return self._exact[typed]
        name = _loose(typed)
        if name not in self._loose and self._folder:
            name = f"/{name}".rpartition(self._folder)[2].removeprefix("/")
        found = self._loose.get(name) or self._in_archives.get(name, [])
        if len(found) > 1:
            raise EarmarkError(f"The path {typed!r} could mean any of {some(found)}.")
        return found[0] if found else None


def top_folders(paths: Sequence[str]) -> dict[str, str]:
    """The top folder of each of the sorted `paths` that has one.

    If they are one archive's, the top is inside it and any folder that wraps all it holds.
    """
    top, start = paths[0] if paths else "", 0
    if all(path.startswith(f"{top}/") for path in paths[1:]):
        paths = [path for path in paths[1:] if "/__MACOSX/" not in path]
        start = len(posixpath.commonpath([posixpath.dirname(path) for path in paths] or [""])) + 1
    return {p: one_line(printable(p[start:].partition("/")[0])) for p in paths if "/" in p[start:]}


def read_labels(
    source: str, paths: Sequence[str], root: Path | None = None, needs: str | None = "device"
) -> Labels:
    """Read a labels file, or take each file's top folder for its label if `source` is `folders`.

    `needs` names a column that the file must have. Folders give the column `device`.
    """
    if source == FOLDERS:
        folders = top_folders(paths)
        if not folders:
            raise EarmarkError("Labels from folders need one subfolder of recordings per label.")
        return Labels({"device": folders}, [])

    rows = read_table(Path(source), KEY_COLUMNS)
    if not rows:
        raise EarmarkError(f"{source} has a header but no rows.")
    names = [name for name in rows[0][1] if name != "path"]
    if needs and needs not in names:
        raise EarmarkError(f"{source} has no column {needs!r}; it has {some(names)}.")

    index = PathIndex(paths, root)
    columns: dict[str, dict[str, str]] = {name: {} for name in names}
    spellings: dict[tuple[str, str], str] = {}
    unmatched = []
    for line, row in rows:
        path = index.find(row["path"])
        if path is None:
            unmatched.append(row["path"].strip() or f"(no path, line {line})")
            continue
        for name in names:
            if typed := one_line(row[name]):
                label = spellings.setdefault((name, _loose(typed)), typed)
                if columns[name].setdefault(path, label) != label:
                    raise EarmarkError(
                        f"{source}, line {line}: {path!r} has two {name} labels, "
                        f"{columns[name][path]!r} and {label!r}."
                    )
    if len(unmatched) == len(rows):
        raise EarmarkError(
            f"No path in {source} matches an input: it has {some(unmatched, 3)}, "
            f"and the inputs are {some(paths, 3)}."
        )
    if needs and not columns[needs]:
        raise EarmarkError(f"The column {needs!r} of {source} is empty.")
    if not any(columns.values()):
        raise EarmarkError(f"{source} has no label in any of its columns.")
    note = f"{len(unmatched)} labelled path(s) match no file: {some(unmatched, 20)}."
    return Labels(
        {one_line(name): column for name, column in columns.items() if column},
        [note] if unmatched else [],
    )


def voice_labels(labels: Labels, column: str | None) -> dict[str, str]:
    """The column that names the voices: the one asked for, a usual one, or else the first."""
    if column and column.casefold() not in labels.columns:
        raise EarmarkError(
            f"voices.label: there is no column {column!r}; the labels have {some(labels.columns)}."
        )
    usual = [name for name in ("speaker", "label", "class") if name in labels.columns]
    return next(
        (
            labels.columns[name]
            for name in ([column.casefold()] if column else [*usual, *labels.columns])
        ),
        {},
    )
