"""Find and hash every file of the input: in folders, and in zip archives."""

from __future__ import annotations

import hashlib
import os
import stat
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from earmark import limits
from earmark.errors import EarmarkError
from earmark.files.archives import Archive, file_on_disk, open_input, stamp
from earmark.files.audio.sniff import HEAD, ZIP, is_lossless, is_text, not_audio
from earmark.files.chats.messages import chat_kind, with_messages
from earmark.files.entry import OPENED, Entry
from earmark.files.prefetch import prefetching
from earmark.progress import Progress

COMPRESSION = 8
SETTLED_NS = 20_000_000
BLOCK_BYTES = 2**20
Inputs = Path | Sequence[Path]


def _walk(root: Path, prefix: str, skip: Path | None) -> Iterator[Entry]:
    """Real folders come before links, so that a link never hides the folder it points to."""
    seen = {os.path.realpath(skip)} if skip else set()
    folders: list[tuple[str, str]] = [(str(root), prefix)]
    links: list[tuple[str, str]] = []
    home = root.resolve()
    while folders or links:
        linked = not folders
        folder, prefix = links.pop() if linked else folders.pop()
        real = os.path.realpath(folder)
        if real in seen or (linked and home.is_relative_to(real)):
            if linked:
                yield Entry(prefix[:-1], reason="link back to a folder that is listed already")
            continue
        seen.add(real)
        try:
            items = sorted(os.scandir(folder), key=lambda item: item.name)
        except OSError as error:
            yield Entry(prefix[:-1] or ".", reason=f"unreadable folder: {error.strerror}")
            continue
        for item in items:
            try:
                status = item.stat()
            except OSError as error:
                yield Entry(prefix + item.name, reason=f"unreadable: {error.strerror}")
                continue
            if stat.S_ISDIR(status.st_mode):
                (links if item.is_symlink() else folders).append(
                    (item.path, f"{prefix}{item.name}/")
                )
            else:
                yield _entry(prefix + item.name, status)


def _entry(path: str, status: os.stat_result) -> Entry:
    if not stat.S_ISREG(status.st_mode):
        return Entry(path, reason="not a regular file")
    if status.st_size > limits.MAX_BYTES:
        return Entry(path, reason=f"larger than the limit of {limits.MAX_BYTES >> 30} GiB")
    return Entry(path, weight=status.st_size, stamp=stamp(status))


def _described(entry: Entry, blocks: Iterator[bytes]) -> Entry:
    """`entry` with what its content, read once, says of it."""
    try:
        digest = hashlib.sha256(first := next(blocks, b""))
        for block in blocks:
            digest.update(block)
    except OSError as error:
        return entry._replace(reason=f"unreadable: {error.strerror}")
    head = first[:HEAD]
    reason = (is_text(head) and chat_kind(entry.path, head)) or not_audio(head)
    weight = entry.weight * (1 if is_lossless(head) else COMPRESSION)
    return Entry(entry.path, digest.hexdigest(), reason, weight, entry.stamp)


def _blocks(path: Path, size: int) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        yield from iter(partial(file.read, min(max(size, HEAD), BLOCK_BYTES)), b"")


def _hashed(root: Path, entry: Entry) -> list[Entry]:
    """The file's entry and, if it is an archive, those of its members."""
    # A write within the same clock tick as the last one would leave the stamp as it is.
    age = time.time_ns() - int(entry.stamp.split(":")[2])
    if 0 <= age < SETTLED_NS:
        time.sleep((SETTLED_NS - age) / 1e9)
    path = root / entry.path
    allowed = max(limits.MAX_MEMBER_BYTES, limits.MAX_EXPANSION * entry.weight)
    found = _described(entry, _blocks(path, entry.weight))
    if found.reason != ZIP:
        return [found]
    try:
        return _with_members(found, Archive(path), _Allowance(limits.MAX_MEMBERS, allowed), 1)
    except _PastLimitError as error:
        return [found._replace(reason=f"{ZIP} {error}; unpack it first")]
    except OSError as error:
        return [found._replace(reason=f"unreadable: {error.strerror}")]


class _PastLimitError(Exception):
    pass


@dataclass
class _Allowance:
    """What an archive and those inside it may still hold."""

    members: int
    unpacked_bytes: int

    def spend(self, archive: Archive) -> None:
        self.members -= len(archive.members)
        self.unpacked_bytes -= sum(
            info.file_size for name, info in archive.members.items() if not archive.refusal(name)
        )
        if self.members < 0:
            raise _PastLimitError(f"with more than the limit of {limits.MAX_MEMBERS:,} files")
        if self.unpacked_bytes < 0:
            raise _PastLimitError(f"that grows past the limit of {limits.MAX_EXPANSION} times")


def _with_members(entry: Entry, archive: Archive, left: _Allowance, depth: int) -> list[Entry]:
    """Members carry the stamp of the archive on the disk."""
    if archive.is_document:
        return [entry._replace(reason="not audio: a document")]
    left.spend(archive)
    found = [entry._replace(reason=OPENED if archive.members else f"{ZIP} with no files")]
    for name, info in archive.members.items():
        member = Entry(
            f"{entry.path}/{name}", "", archive.refusal(name), info.file_size, entry.stamp
        )
        if not member.reason:
            member = _described(member, archive.blocks(name))
        if member.reason != ZIP:
            found.append(member)
        elif depth == limits.MAX_NESTING:
            found.append(member._replace(reason=f"{ZIP} nested past the limit of {depth} levels"))
        else:
            try:
                found += _with_members(member, Archive(archive.read(name)), left, depth + 1)
            except OSError as error:
                found.append(member._replace(reason=f"unreadable: {error.strerror}"))
    return found


def _sources(inputs: Inputs) -> list[Path]:
    """Without those that another one holds."""
    if isinstance(inputs, Path):
        return [inputs]
    paths = {Path(os.path.abspath(path)) for path in inputs}  # noqa: PTH100 (links stay as typed)
    return sorted(path for path in paths if paths.isdisjoint(path.parents) or not path.exists())


def folder_of(inputs: Inputs) -> Path:
    """The folder that the paths of `list_files(inputs)` are relative to."""
    first, *others = _sources(inputs)
    if others:
        return Path(os.path.commonpath([first, *others]))
    return first if first.is_dir() else first.parent


def holds_recordings(path: Path) -> bool:
    """Whether `path` is a folder, an archive or a recording, and not a text or a spreadsheet."""
    if not path.is_file():
        return path.is_dir()
    try:
        with path.open("rb") as file:
            head = file.read(HEAD)
        return not (
            Archive(path).is_document if not_audio(head) == ZIP else is_text(head) or not head
        )
    except OSError:
        return True  # the listing gives the reason


def _on_disk(inputs: Inputs, root: Path, skip: Path | None) -> Iterator[Entry]:
    for source in _sources(inputs):
        if not source.exists():
            raise EarmarkError(f"{source} does not exist.")
        name = source.relative_to(root).as_posix()
        if source.is_dir():
            yield from _walk(source, "" if source == root else f"{name}/", skip)
        else:
            yield _entry(name, source.stat())


def list_files(
    inputs: Inputs, skip: Path | None = None, known: dict[str, Entry] | None = None
) -> list[Entry]:
    """Every file of one or more files, folders and archives but for the folder `skip`, by path.

    A file that a chat export sent has its sender and time. A file or archive whose stamp equals
    its entry in `known` is not read again.
    """
    root, known = folder_of(inputs), known or {}
    by_stamp = defaultdict(list)
    for old in known.values():
        by_stamp[old.stamp].append(old)
    entries = []
    for entry in _on_disk(inputs, root, skip):
        old = known.get(entry.path, entry)
        if not old.sha256 or old.stamp != entry.stamp or old.reason.startswith("unreadable"):
            entries.append(entry)
        elif old.reason == OPENED:
            inside = f"{old.path}/"
            entries += [old, *(one for one in by_stamp[old.stamp] if one.path.startswith(inside))]
        else:
            entries.append(old)
        if len(entries) > limits.MAX_FILES:
            raise EarmarkError(f"{root} holds more than the limit of {limits.MAX_FILES:,} files.")
    fresh = [entry for entry in entries if not (entry.reason or entry.sha256)]
    workers, progress = min(os.cpu_count() or 1, 4), Progress("hash files", len(fresh))

    def hash_share(worker: int) -> list[Entry]:
        share = progress.over(prefetching(root, fresh[worker::workers]))
        return [found for entry in share for found in _hashed(root, entry)]

    with ThreadPoolExecutor(workers) as pool:
        shares = list(pool.map(hash_share, range(workers)))
    shares.append([entry for entry in entries if entry.reason or entry.sha256])
    return with_messages(root, sorted(entry for share in shares for entry in share))


def check_unchanged(root: Path, entry: Entry) -> None:
    """Raise if the file's content is no longer what was listed."""
    path = root / entry.path
    try:
        if stamp(file_on_disk(path).stat()) == entry.stamp:
            return
        if file_on_disk(path).is_file():
            with open_input(path) as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == entry.sha256:
                    return
    except OSError:
        pass
    raise EarmarkError(
        f"{entry.path!r} changed or vanished during the run. "
        "Run the command again once the folder is at rest."
    )
