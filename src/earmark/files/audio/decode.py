"""Decode one input. Decoders get an open file, so they see no name and no other file."""

from __future__ import annotations

import errno
import io
import os
import re
from pathlib import Path

import soundfile

from earmark.files.archives import open_input
from earmark.files.audio.joins import joined_parts
from earmark.files.audio.lengths import TRAILER_BYTES, data_chunk
from earmark.files.audio.samples import DAMAGED, Audio, Unusable, check_limits
from earmark.files.audio.sniff import HEAD, is_lossless, is_silk, not_audio
from earmark.files.audio.store import BLOCK_VALUES
from earmark.files.audio.window import File, Window, read_at, size_of

CUT_OFF = "damaged: cut off, or its header gives a wrong length; the audio present is used"
OVERRUN = "damaged: its header gives too short a length; all the audio is used"
SOUNDFILE_BYTES = 2**32  # libsndfile reads a WAV no further than its 32-bit length can say


def decode(path: Path) -> Audio:
    """Mono audio at 16 kHz, or `Unusable`. `path` may lead into a zip archive.

    Whatever the file's content makes a decoder raise becomes `Unusable`. A full disk or memory is
    no fault of the file, and is raised as it is.
    """
    try:
        with open_input(path) as file:
            head = read_at(file, 0, HEAD)
            if reason := not_audio(head):
                raise Unusable(reason)
            parts = joined_parts(file, head)
            if len(parts) == 1 and isinstance(file, io.FileIO):
                return _decode_one(file)
            return _decode_parts([Window(file, *part) for part in parts])
    except (Unusable, MemoryError):
        raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENOMEM):
            raise
        raise Unusable(f"unreadable: {error.strerror}") from None
    except Exception as error:
        raise Unusable(f"damaged beyond reading ({type(error).__name__}: {error})") from error


def _decode_parts(parts: list[Window]) -> Audio:
    whole, failures = None, []
    for part in parts:
        try:
            audio = _decode_one(part)
        except Unusable as error:
            failures.append(error)
            continue
        whole = audio if whole is None else whole.extend(audio)
    if whole is None:
        raise failures[0]
    if failures:
        whole.note(DAMAGED)
    if (decoded := len(parts) - len(failures)) > 1:
        whole.note(f"joined: {decoded} files end to end, used as one recording")
    return whole


def _decode_one(file: File) -> Audio:
    """soundfile reads lossless files. PyAV reads the rest, and what soundfile cannot finish."""
    head, size = read_at(file, 0, HEAD), size_of(file)
    if is_silk(head):
        from earmark.files.audio.silk import decode_silk

        return decode_silk(file)
    chunk = data_chunk(file, head)
    is_overrun = bool(chunk and chunk.is_overrun(file))
    is_mended = False
    if chunk and chunk.start < size and (is_overrun or chunk.stop > size):
        file, is_mended = chunk.to_the_end(file), True
    suits_soundfile = is_lossless(head) and not (is_mended and size >= SOUNDFILE_BYTES)
    audio = _with_soundfile(file) if suits_soundfile else None
    if audio is None:
        from earmark.files.audio.containers import decode_container

        audio = decode_container(file)
    if is_overrun:
        audio.note(OVERRUN)
    if chunk and chunk.stop > size and not chunk.is_unfilled and audio.seconds:
        audio.note(CUT_OFF)
    per_channel = re.search(rb"\ANIST.*?sample_count -i (\d+)", head, re.S)
    if per_channel and int(per_channel[1]) > audio.seconds * audio.sample_rate + 1:
        audio.note(CUT_OFF)
    return audio


def _with_soundfile(file: File) -> Audio | None:
    size = size_of(file)
    file.seek(0)
    try:
        source = os.dup(file.fileno()) if isinstance(file, io.FileIO) else file
        with soundfile.SoundFile(source) as sound:
            rate, flac = sound.samplerate, sound.format == "FLAC"
            unknown = sound.frames >= 2**62
            check_limits(rate, sound.channels, 0 if unknown else sound.frames / max(rate, 1))
            audio = Audio("flac" if flac else sound.subtype.lower(), rate, sound.channels)
            container = sound.format.lower().removesuffix("ex")
            audio.metadata = {"container": container, "encoder": sound.software}
            left, step = sound.frames, BLOCK_VALUES // sound.channels
            while left > 0 and len(block := sound.read(min(left, step), "float32", True)):
                audio.append(block, rate)
                left -= len(block)
            if flac and (left or file.tell() < size - TRAILER_BYTES):
                return None
            if left:
                audio.note(CUT_OFF)
            return audio.finish()
    except soundfile.SoundFileError:
        return None
