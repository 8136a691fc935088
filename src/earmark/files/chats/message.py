"""What a chat says of one attached file."""

from __future__ import annotations

from typing import NamedTuple


class Message(NamedTuple):
    """`file` is relative to the chat's log. The other fields are those of `Entry`."""

    file: str
    sender: str
    time: str
    forwarded: bool = False
    doubt: str = ""
