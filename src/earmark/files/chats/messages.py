"""Find the chat logs among the listed files, and give each attachment its message."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from earmark.files.archives import open_input
from earmark.files.chats import telegram, whatsapp
from earmark.files.chats.message import Message
from earmark.files.entry import TELEGRAM, WHATSAPP, Entry
from earmark.files.text import as_text, one_line
from earmark.limits import MAX_TABLE_BYTES

SENT_BEFORE = "forwarded: someone else sent the same file earlier"


def chat_kind(path: str, head: bytes) -> str:
    """The reason to list a text file with, if it starts like a chat's log."""
    if path.lower().endswith(".txt") and whatsapp.is_log(head):
        return WHATSAPP
    is_json = path.lower().endswith(".json")
    if is_json and re.search(
        rb'"(messages|chats|personal_information)"\s*:|"about".*Telegram', head
    ):
        return TELEGRAM
    return TELEGRAM if path.rpartition("/")[2] == "result.json" else ""


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def with_messages(root: Path, entries: list[Entry]) -> list[Entry]:
    """`entries` with the sender and time that the logs among them give today."""
    entries = [Entry(e.path, e.sha256, e.reason, e.weight, e.stamp) for e in entries]
    logs = [row for row, entry in enumerate(entries) if entry.reason in (WHATSAPP, TELEGRAM)]
    if not logs:
        return entries
    rows = {_folded(entry.path): row for row, entry in enumerate(entries)}
    sent: dict[int, list[Message]] = defaultdict(list)
    for row in logs:
        log = entries[row]
        folder = log.path[: log.path.rfind("/") + 1]
        try:
            messages = list(_read(root / log.path, log.reason))
        except (OSError, ValueError, RecursionError) as error:
            cause = getattr(error, "strerror", None) or "damaged, or in an unknown layout"
            entries[row] = log._replace(doubt=f"it gave none: {cause}")
            continue
        for message in messages:
            if (found := rows.get(_folded(folder + message.file))) is not None:
                sent[found].append(message)
    for row, messages in sent.items():
        first = min(messages, key=lambda one: (one.forwarded, not one.time, one.time))
        entries[row] = entries[row]._replace(
            sender=one_line(first.sender),
            time=first.time,
            forwarded=first.forwarded,
            doubt=first.doubt,
        )
    for row in list(_sent_before(entries, sent)):
        entries[row] = entries[row]._replace(forwarded=True, doubt=SENT_BEFORE)
    return entries


def _read(path: Path, kind: str) -> Iterable[Message]:
    with open_input(path) as file:
        if file.seek(0, 2) > MAX_TABLE_BYTES:
            raise OSError(0, f"larger than the limit of {MAX_TABLE_BYTES >> 30} GiB")
        file.seek(0)
        data = file.read()
    return telegram.messages(data) if kind == TELEGRAM else whatsapp.messages(as_text(data, path))


def _sent_before(entries: list[Entry], rows: Iterable[int]) -> Iterator[int]:
    """WhatsApp's text marks nothing as forwarded, but a forwarded file keeps its bytes."""
    first: dict[str, Entry] = {}
    for row in sorted(rows, key=lambda row: entries[row].time):
        entry = entries[row]
        if entry.sha256 and "T" in entry.time and not entry.forwarded:
            earliest = first.setdefault(entry.sha256, entry)
            if earliest.time < entry.time and earliest.sender != entry.sender:
                yield row
