"""Hold the lengths that a container states against the bytes that are there."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from earmark.files.audio.window import File, Window, read_at, size_of

TRAILER_BYTES = 8192  # tags and padding may follow the samples
MOST_CHUNKS = 256
# What writers put for a length that they do not know yet.
PLACEHOLDERS = (0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF, 2**63 - 1, 2**64 - 1)


class Chunking(NamedTuple):
    first: int  # offset of the first chunk
    name_bytes: int
    size_format: str
    sound: bytes  # name of the chunk that holds the samples
    alignment: int
    overhead: int = 0  # bytes of a chunk's header that its size includes


_CHUNKINGS = {
    b"RIFF": Chunking(12, 4, "<I", b"data", 2),
    b"RF64": Chunking(12, 4, "<I", b"data", 2),
    b"RIFX": Chunking(12, 4, ">I", b"data", 2),
    b"riff": Chunking(40, 16, "<Q", b"data", 8, 24),
    b"FORM": Chunking(12, 4, ">I", b"SSND", 2),
    b"caff": Chunking(8, 4, ">Q", b"data", 1),
}


class DataChunk(NamedTuple):
    """The samples of a WAV, AIFF, CAF or AU file, and the field that states their size."""

    start: int
    stated: int
    field: int
    size_format: str
    overhead: int = 0

    @property
    def stop(self) -> int:
        return self.start + self.stated - self.overhead

    @property
    def is_unfilled(self) -> bool:
        return self.stated in PLACEHOLDERS

    def is_overrun(self, file: File) -> bool:
        """Whether samples follow the stated end, as when a recorder was killed."""
        is_empty = self.stop - self.start <= 8  # AIFF and CAF have a few bytes before any sample
        if size_of(file) - self.stop <= (8 if is_empty else TRAILER_BYTES):
            return False
        chunk_or_tag = rb".{0,7}?(ID3|TAG|APETAG|[A-Za-z_][\w ]{3}(...\0|\0|\xf3\xac\xd3\x11))"
        return re.match(chunk_or_tag, read_at(file, max(self.stop, 0), 16), re.S) is None

    def to_the_end(self, file: File) -> Window:
        """The file as it would be had the size of all that is there been filled in."""
        size, largest = size_of(file), 256 ** struct.calcsize(self.size_format) - 1
        stated = struct.pack(self.size_format, min(size - self.start + self.overhead, largest))
        return Window(file, 0, size, self.field, stated)


def data_chunk(file: File, head: bytes) -> DataChunk | None:
    if head[:4] == b".snd" and len(head) >= 12:
        start, stated = struct.unpack(">4xII", head[:12])
        return DataChunk(start, stated, 8, ">I")
    if (form := _CHUNKINGS.get(head[:4])) is None:
        return None
    position, total = form.first, size_of(file)
    header_bytes = form.name_bytes + struct.calcsize(form.size_format)
    for _ in range(MOST_CHUNKS):
        if (start := position + header_bytes) > total:
            break
        header = read_at(file, position, header_bytes)
        (size,) = struct.unpack(form.size_format, header[form.name_bytes :])
        if header[:4] == form.sound and head[12:16] == b"ds64":
            return DataChunk(start, int.from_bytes(head[28:36], "little"), 28, "<Q")
        if header[:4] == form.sound:
            field = position + form.name_bytes
            return DataChunk(start, size, field, form.size_format, form.overhead)
        position = start + max(size - form.overhead, 0) + -size % form.alignment
    return None


def tag_length(head: bytes) -> int:
    """Bytes of the ID3v2 tag that `head` starts with, or 0."""
    if head[:3] != b"ID3":
        return 0
    return 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))


def mp4_boxes(file: File) -> Iterator[tuple[bytes, int, int]]:
    """(name, start, stop) of each box at the top level."""
    start, total = 0, size_of(file)
    while start + 8 <= total:
        header = read_at(file, start, 16)
        size = int.from_bytes(header[:4])
        size = {0: total - start, 1: int.from_bytes(header[8:])}.get(size, size)
        if size < 8 or not header[4:8].isalnum():
            return
        yield header[4:8], start, start + size
        start += size


def ogg_page_length(file: File, start: int) -> int:
    header = read_at(file, start, 27 + 255).ljust(27, b"\0")
    return 27 + header[26] + sum(header[27 : 27 + header[26]])


def first_ogg_position(file: File) -> int:
    """The sample at which the first page of sound ends."""
    start = 0
    while (header := read_at(file, start, 14))[:4] == b"OggS":
        if (position := int.from_bytes(header[6:], "little", signed=True)) > 0:
            return position
        start += ogg_page_length(file, start)
    return 0


def ends_early(file: File, container: str) -> bool:
    """Whether the file stops inside a page, box or element. `container` is FFmpeg's name for it."""
    total = size_of(file)
    if container == "ogg":
        tail = max(total - 2**16, 0)
        last = tail + max(read_at(file, tail, 2**16).rfind(b"OggS"), 0)
        return last + ogg_page_length(file, last) > total
    if container == "mov":
        return any(stop > total for _, _, stop in mp4_boxes(file))
    if container == "avi":
        stated = int.from_bytes(read_at(file, 4, 4), "little")
        return stated not in PLACEHOLDERS and 8 + stated > total
    return container == "matroska" and _matroska_end(file, total) > total


def _matroska_end(file: File, total: int) -> int:
    """Step over each element. One of unknown size, as browsers write, is entered instead."""
    position = 0
    while position < total:
        header = read_at(file, position, 12).ljust(12, b"\x80")
        id_bytes = 9 - header[0].bit_length()
        size_bytes = 9 - header[min(id_bytes, 4)].bit_length()
        if id_bytes > 4 or size_bytes > 8:  # padding, and no element
            break
        unknown = 2 ** (7 * size_bytes) - 1
        size = int.from_bytes(header[id_bytes : id_bytes + size_bytes]) & unknown
        position += id_bytes + size_bytes + (0 if size == unknown else size)
    return position


_MPEG1_KBPS = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
_MPEG2_KBPS = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)


def is_part_of_an_mp3_frame(packet: bytes, rate: int) -> bool:
    """Whether a packet is shorter than its Layer III header says."""
    if len(packet) < 4 or packet[0] != 0xFF or packet[1] & 0xE6 != 0xE2:
        return False
    samples, kbps = (1152, _MPEG1_KBPS) if packet[1] & 0x08 else (576, _MPEG2_KBPS)
    return len(packet) < samples * kbps[packet[2] >> 4] * 125 // rate
