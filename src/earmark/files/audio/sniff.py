"""What a file's first bytes say it is. Extensions are never consulted."""

from __future__ import annotations

import re

HEAD = 512
ZIP = "not audio: a zip archive"

_NOT_AUDIO = {
    rb"\x00\x05\x16\x07|\x00\x00\x00\x01Bud1": "not audio: macOS metadata",
    rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP|....ftyp(hei[cx]|mif1|avif)|II\*\0|MM\0\*": (
        "not audio: a picture"
    ),
    rb"%PDF|\xd0\xcf\x11\xe0|bplist": "not audio: a document",
    rb"PK\x03\x04|PK\x05\x06": ZIP,
    rb"\x1f\x8b\x08|7z\xbc\xaf|Rar!": "not audio: an archive other than zip; unpack it first",
    rb"SQLite format": "not audio: a database",
    rb"\xff\xfe.\0|\xfe\xff\0": "not audio: text",
    rb"(?!#!AMR|#!SILK|NIST_1A|\xff)[^\x00-\x08\x0e-\x1a]+\Z": "not audio: text",
}
_MATCHERS = [(re.compile(magic, re.S).match, why) for magic, why in _NOT_AUDIO.items()]


def not_audio(head: bytes) -> str:
    """Why a file that starts with `head` is not worth decoding; empty if it may be audio."""
    if not head:
        return "empty file: no samples"
    return next((why for match, why in _MATCHERS if match(head)), "")


def is_text(head: bytes) -> bool:
    return not_audio(head).endswith("text")


def is_silk(head: bytes) -> bool:
    return head.removeprefix(b"\2").startswith(b"#!SILK")


def is_lossless(head: bytes) -> bool:
    """WAV, FLAC, SPHERE, AIFF and their kin."""
    return head[:4] in (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"NIST", b"FORM", b".snd")
