"""What is known of an input file before it is decoded."""

from __future__ import annotations

from typing import NamedTuple

# The reasons of files that are no recordings, but are read.
OPENED = "not audio: a zip archive, whose files have rows of their own"
WHATSAPP = "not audio: a WhatsApp chat, read for senders and times"
TELEGRAM = "not audio: a Telegram chat, read for senders and times"


class Entry(NamedTuple):
    """One file found. `reason` is set if it is already known to be of no use."""

    path: str
    sha256: str = ""
    reason: str = ""
    weight: int = 0  # roughly, its bytes once decoded
    stamp: str = ""
    # The chat message that it came with, if any.
    sender: str = ""
    time: str = ""  # ISO 8601, on the clock of whoever exported the chat
    forwarded: bool = False  # the sender did not record it
    doubt: str = ""  # what the chat leaves open
