"""Decode one local file. Decoders get an open descriptor, so they see no name and no other file."""

from __future__ import annotations

import os
import re
import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from earmark.files.audio.samples import Audio, Unusable, check_limits
from earmark.files.audio.sniff import HEAD, is_lossless, not_audio

BLOCK_VALUES = 2**20
TRAILER_BYTES = 8192  # tags and padding may follow the samples
CUT_OFF = "damaged: cut off, or its header gives a wrong length; the audio present is used"


def decode(path: Path) -> Audio:
    """Mono audio at 16 kHz, or `Unusable`.

    soundfile reads lossless files. PyAV reads the rest, and any file that soundfile cannot read
    to its end: that includes MP3 without a length header and chained Ogg, which it would truncate.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise Unusable(f"unreadable: {error.strerror}") from None
    with os.fdopen(descriptor, "rb", buffering=0) as file:
        head = file.read(HEAD)
        if reason := not_audio(head):
            raise Unusable(reason)
        overrun = head[:4] == b"RIFF" and _runs_past_its_length(file)
        audio = _with_soundfile(file) if is_lossless(head) and not overrun else None
        if audio is None:
            from earmark.files.audio.containers import decode_container

            audio = decode_container(file, ignore_length=overrun)
        stated = re.search(rb"\ANIST.*?sample_count -i (\d+)", head, re.S)
        if stated and int(stated[1]) > audio.seconds * audio.sample_rate * audio.channels + 1:
            audio.note(CUT_OFF)
        if overrun:
            audio.note("damaged: its header gives too short a length; all the audio is used")
        return audio


def _runs_past_its_length(file: BinaryIO) -> bool:
    """Whether samples follow the declared end of a WAV's data, as when a recorder was killed."""
    total, position = file.seek(0, os.SEEK_END), 12
    for _ in range(64):
        file.seek(position)
        if len(header := file.read(8)) < 8:
            break
        name, size = struct.unpack("<4sI", header)
        position += 8 + size + size % 2
        if name == b"data":
            file.seek(position - 1)
            following = file.read(9)
            if total - position <= (TRAILER_BYTES if size else 8):
                return False
            tagged = re.match(rb".?(ID3|TAG|APETAG|[A-Za-z_][\w ]{3}...\0)", following, re.S)
            return tagged is None
    return False


def _with_soundfile(file: BinaryIO) -> Audio | None:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    try:
        with soundfile.SoundFile(os.dup(file.fileno())) as sound:
            rate, flac = sound.samplerate, sound.format == "FLAC"
            unknown = sound.frames >= 2**62
            check_limits(rate, sound.channels, 0 if unknown else sound.frames / max(rate, 1))
            audio = Audio("flac" if flac else sound.subtype.lower(), rate, sound.channels)
            left, step = sound.frames, BLOCK_VALUES // sound.channels
            while left > 0 and len(block := _read(sound, min(left, step))):
                audio.append(block, rate)
                left -= len(block)
            if flac and (left or file.tell() < size - TRAILER_BYTES):
                return None
            if left or _declares_more(sound.extra_info, sound.frames):
                audio.note(CUT_OFF)
            return audio.finish()
    except soundfile.SoundFileError:
        return None


def _read(sound: soundfile.SoundFile, frames: int) -> np.ndarray:
    return sound.read(frames, dtype="float32", always_2d=True)


def _declares_more(log: str, frames: int) -> bool:
    """libsndfile corrects a length that passes the end of the file, and logs that it did."""
    return bool(frames and re.search(r"(data|SSND) *: \d+ \(should be|truncated", log))
