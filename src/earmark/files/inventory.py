"""`recordings.csv`, and the keys that name recordings between steps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from earmark.errors import EarmarkError
from earmark.files.entry import OPENED, TELEGRAM, WHATSAPP, Entry
from earmark.files.tables import write_table

COLUMNS = (
    *("path", "status", "reason", "seconds", "sample_rate", "channels", "codec", "sha256"),
    *("copy_of", "sender", "time", "forwarded", "encoder", "make", "model", "container"),
)


def make_key(sha256: str, piece: int, path: str) -> str:
    """Keys sort by content, so no result depends on what the files are called."""
    return f"{sha256}:{piece:06d}:{path}"


def hash_of(key: str) -> str:
    return key.split(":", 2)[0]


def path_of(key: str) -> str:
    return key.split(":", 2)[2]


def piece_of(key: str) -> int:
    return int(key.split(":", 2)[1])


def skipped(entry: Entry) -> dict[str, Any]:
    """The row of a file that is not (or not yet) known to be usable."""
    return {"path": entry.path, "status": "skipped", "reason": entry.reason, "sha256": entry.sha256}


def listed_facts(entries: Iterable[Entry]) -> list[Entry]:
    """What only the listing knows: the files that no decoder reads, and the chats' messages."""
    return [
        entry._replace(weight=0, stamp="")
        for entry in entries
        if entry.reason or entry.sender or entry.time or entry.doubt
    ]


def complete(
    rows: Iterable[Mapping[str, Any]], entries: Iterable[Entry] = ()
) -> list[dict[str, Any]]:
    """Sort rows by path, point each identical copy of a used file to the first, and add the
    messages that `entries` came with."""
    messages = {entry.path: entry for entry in entries}
    first: dict[str, str] = {}
    result = []
    for row in sorted(rows, key=lambda row: row["path"]):
        original = first.setdefault(row["sha256"], row["path"])
        is_copy = row["status"] == "used" and original != row["path"]
        entry = messages.get(row["path"], Entry(row["path"]))
        result.append(
            {
                **row,
                "reason": "; ".join(filter(None, [row["reason"], entry.doubt])),
                "copy_of": original if is_copy else "",
                "sender": entry.sender,
                "time": entry.time,
                "forwarded": "true" if entry.forwarded else "",
            }
        )
    return result


def write_inventory(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    write_table(path, COLUMNS, rows)


def require_usable(rows: Iterable[Mapping[str, Any]], where: str = "the input") -> None:
    rows = list(rows)
    if not any(row["status"] == "used" for row in rows):
        reasons = Counter(row["reason"] for row in rows).most_common(4)
        found = "; ".join(f"{count} x {reason}" for reason, count in reasons) or "it has no files"
        raise EarmarkError(f"No usable recording in {where} ({found}).")


def skipped_hashes(rows: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """The hash of each file that was not used, by its path."""
    return {row["path"]: row["sha256"] for row in rows if row["status"] == "skipped"}


def is_wrapper(row: Mapping[str, Any]) -> bool:
    """Whether a file is no recording, but was read for the recordings that it holds or names."""
    return row.get("reason") in (OPENED, WHATSAPP, TELEGRAM)


def count_line(files: Sequence[Mapping[str, Any]]) -> str:
    used, copies = (
        sum(row["status"] == "used" for row in files),
        sum(bool(row.get("copy_of")) for row in files),
    )
    wrappers = sum(map(is_wrapper, files))
    read = f" ({wrappers} of them archives or chat logs that were read)" if wrappers else ""
    return (
        f"{len(files)} file(s): {used} used{f' ({copies} of them copies)' * bool(copies)}, "
        f"{len(files) - used} skipped{read}."
    )
