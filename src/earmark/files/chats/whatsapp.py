"""WhatsApp's exported text, from iOS or Android, in any language.

    [31/12/2022, 11:40:26] SENDER: <attached: 00000001-AUDIO-2022-12-31-11-40-26.opus>
    8/28/22, 1:25 PM - SENDER: PTT-20220828-WA0014.opus (file attached)

Only the brackets, the colon and the file's name are the same in every language.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from earmark.files.chats.message import Message
from earmark.files.chats.stamps import Stamp, parse_stamp, read_times
from earmark.files.text import without_marks

_LAYOUTS = (
    re.compile(r"\[([^\]]{9,45})\]\s?(.*)"),
    re.compile(r"([^\[]{9,45}?)\s[-\N{EN DASH}]\s(.*)"),
    re.compile(r"(\d[^\[]{9,40}?):\s(.*)"),  # older iPhones
)
_COLON = ":\N{FULLWIDTH COLON}"
_SENT = re.compile(r"(.+?)(?::\s|\N{FULLWIDTH COLON}\s?)(.*)")
_NAME = r"[^<>:]{1,250}\.\w{2,5}"
_ATTACHED = (
    re.compile(rf"<[^<>{_COLON}]{{1,40}}[{_COLON}]\s*({_NAME})\s*>"),
    re.compile(rf"^({_NAME})\s*[(<\N{{FULLWIDTH LEFT PARENTHESIS}}][^()<>]{{1,40}}\W$"),
    re.compile(r"<[^<>]{0,40}?(\d{8}-[A-Z]+-[\d-]+\.\w{2,5})[^<>]{0,40}>"),
)
# A voice note has no caption, so all before it is the sender's name, even with a colon in it.
_VOICE_NOTE = re.compile(
    r"(.+):\s((?:<[^<>]*\d-AUDIO-[^<>]*>|(?:PTT|AUD)-\d{8}-WA\d+\.\w+\s*\(.*))"
)
# Android names a note PTT where it was recorded, and AUD where it was passed on.
_FORWARDED = re.compile(r"AUD-\d{8}-WA\d+\.opus", re.I)


def _opening(line: str) -> tuple[int, Stamp, str] | None:
    """The layout, the stamp and the rest of a line that starts a message."""
    for number, layout in enumerate(_LAYOUTS):
        if (found := layout.match(line)) and (stamp := parse_stamp(found[1])):
            return number, stamp, found[2]
    return None


def _lines(text: str) -> Iterator[str]:
    return (line.strip() for line in re.split("\r\n?|\n", without_marks(text)))


def is_log(head: bytes) -> bool:
    text = head.decode("utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "ignore")
    return any(map(_opening, _lines(text)))


def _attachment(rest: str) -> tuple[str, str] | None:
    """The sender and the file's name."""
    if sent := _VOICE_NOTE.fullmatch(rest) or _SENT.match(rest):
        for form in _ATTACHED:
            if found := form.search(sent[2].strip()):
                return sent[1], found[1].strip()
    return None


def messages(text: str) -> Iterator[Message]:
    """A line in another layout than the first message's is text that someone pasted."""
    stamps: list[Stamp] = []
    attached: dict[int, tuple[str, str]] = {}
    style = None
    for layout, stamp, rest in filter(None, map(_opening, _lines(text))):
        style = style or (layout, stamp.is_date_first)
        if style == (layout, stamp.is_date_first):
            if found := _attachment(rest):
                attached[len(stamps)] = found
            stamps.append(stamp)
    times = read_times(stamps, {row: name for row, (_, name) in attached.items()})
    for row, (sender, name) in attached.items():
        time, doubt = times[row]
        yield Message(name, sender, time, bool(_FORWARDED.fullmatch(name)), doubt)
