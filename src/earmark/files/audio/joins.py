"""Find where files were joined end to end. Decoders stop there, or take a header for sound."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from earmark.files.audio.lengths import data_chunk, mp4_boxes, ogg_page_length, tag_length
from earmark.files.audio.window import File, read_at, size_of

# A file's first bytes, and what follows them: together too long to occur in sound by chance.
# Bare streams of frames, such as MP3 without a tag, need no entry: they decode across a join.
_OPENINGS = {
    b"RIFF": rb"....(WAVE|AVI )",
    b"RIFX": rb"....WAVE",
    b"RF64": rb"....WAVE",
    b"riff": rb"\x2e\x91\xcf\x11\xa5\xd6",
    b"FORM": rb"....AIF[FC]",
    b".snd": rb"\0\0......\0\0\0",
    b"caff": rb"\0\x01\0\0desc",
    b"NIST": rb"_1A\n",
    b"fLaC": rb"[\0\x80]\0\0\x22",
    b"OggS": rb"\0\x02\0{8}",
    b"\x1a\x45\xdf\xa3": rb".{1,8}\x42[\x86\x82]",
    b"\x30\x26\xb2\x75": rb"\x8e\x66\xcf\x11",
    b"FLV\1": rb".\0\0\0\x09",
    b"#!AMR": rb"(-WB)?\n",
    b"#!SILK": rb"_V3",
    b"\2#!SILK": rb"_V3",
    b"ID3": rb"[\x02-\x04]\0.[\0-\x7f]{4}[A-Z0-9]{3}",
}
OPENING_BYTES = 32
SCAN_BYTES = 2**22


def joined_parts(file: File, head: bytes) -> list[tuple[int, int]]:
    """(start, stop) in bytes of each of the files that `file` consists of: nearly always one."""
    size, chunk = size_of(file), data_chunk(file, head)
    magic = next((magic for magic in _OPENINGS if head.startswith(magic)), None)
    if head[4:8] == b"ftyp":
        starts = [start for name, start, _ in mp4_boxes(file) if name == b"ftyp"]
    elif magic is None or (chunk and chunk.stop == size):
        starts = []
    else:
        starts = _without_false_starts(file, magic, list(_openings(file, magic, size)), size)
    return list(pairwise(sorted({0, *starts, size})))


def _openings(file: File, magic: bytes, size: int) -> Iterator[int]:
    rest = re.compile(_OPENINGS[magic], re.S)
    for offset in range(0, size, SCAN_BYTES):
        block, at = read_at(file, offset, min(SCAN_BYTES + OPENING_BYTES, size - offset)), -1
        while 0 <= (at := block.find(magic, at + 1)) < SCAN_BYTES:
            if rest.match(block, at + len(magic)):
                yield offset + at


def _without_false_starts(file: File, magic: bytes, starts: list[int], size: int) -> list[int]:
    if magic == b"OggS":  # each track of one file has an opening page, and these come in a row
        return [b for a, b in pairwise([0, *starts]) if a + ogg_page_length(file, a) < b]
    if magic == b"ID3":  # a tag may follow another, or end the file
        ends = [start + tag_length(read_at(file, start, OPENING_BYTES)) for start in starts]
        return [
            start
            for start, end, before in zip(starts, ends, [0, *ends], strict=False)
            if before < start and end + OPENING_BYTES < size
        ]
    return starts
