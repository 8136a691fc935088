"""Compressed audio and phone containers, through PyAV."""

from __future__ import annotations

import io
import mmap
import os
from collections.abc import Generator, Iterator
from itertools import count
from typing import Any, BinaryIO

import av
import numpy as np

from earmark.files.audio.samples import Audio, Unusable, check_limits

# Containers that hold their own audio. Playlists, concat lists and manifests are not among them.
FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,loas,matroska,mov,mp3,mpeg,mpegts,"
    "nistsphere,ogg,qcp,voc,w64,wav,wv"
)
# These carry no length, so FFmpeg's figure is a guess from the bit rate.
GUESSED_LENGTH = ("aac", "ac3", "amr", "loas", "mp3", "mpeg", "mpegts")
AMR_PACKET_SECONDS = 0.02
BLOCK_VALUES = 2**20
DAMAGED = "damaged: parts could not be decoded or are cut off; the rest is used"
Block = tuple[np.ndarray, int]  # float (samples, channels), and their rate


def _open(file: BinaryIO, **options: str) -> Any:
    file.seek(0)
    options |= {"format_whitelist": FORMATS, "protocol_whitelist": "none"}
    return av.open(file, "r", options=options)


def decode_container(file: BinaryIO, ignore_length: bool = False) -> Audio:
    """The first audio track that gives any samples."""
    for track in count():
        try:
            container = _open(file, ignore_length=str(int(ignore_length)))
        except (av.FFmpegError, OSError):
            raise Unusable("not audio, or damaged beyond reading") from None
        with container:
            tracks = container.streams.audio
            if not tracks:
                kind = "video with " if container.streams.video else ""
                raise Unusable(f"{kind}no audio track")
            if track == len(tracks):
                break
            audio = _decode_track(container, tracks[track], file)
            if audio is not None:
                return audio
    raise Unusable("no samples could be decoded: an unknown codec, or a damaged file")


def _decode_track(container: Any, stream: Any, file: BinaryIO) -> Audio | None:
    codec = stream.codec_context
    if codec is None or not codec.sample_rate:
        return None
    stated = _stated_seconds(container, stream, file)
    check_limits(codec.sample_rate, codec.channels, stated)
    audio = Audio(codec.codec.canonical_name, codec.sample_rate, codec.channels)
    pending: list[np.ndarray] = []
    shape, values = (0, 0), 0
    for block, rate in _chained_blocks(container, stream, audio, file):
        if pending and (shape != (rate, block.shape[1]) or values > BLOCK_VALUES):
            audio.append(np.concatenate(pending), shape[0])
            pending, values = [], 0
        shape, values = (rate, block.shape[1]), values + block.size
        pending.append(block)
    if not pending:
        return None
    audio.append(np.concatenate(pending), shape[0])
    if audio.seconds < stated - 0.25 or (container.format.name == "ogg" and _ogg_is_cut(file)):
        audio.note(DAMAGED)
    return audio.finish()


def _stated_seconds(container: Any, stream: Any, file: BinaryIO) -> float:
    """The length that the header states, or 0."""
    if container.format.name in GUESSED_LENGTH:
        head = os.pread(file.fileno(), 4096, 0)
        if container.format.name != "mp3" or not (b"Xing" in head or b"Info\0" in head):
            return 0.0
    if stream.duration:
        return float(stream.duration * stream.time_base)
    alone = len(container.streams) == 1
    return (container.duration or 0) / av.time_base if alone else 0.0


def _ogg_is_cut(file: BinaryIO) -> bool:
    """Whether the last page is incomplete."""
    size = os.fstat(file.fileno()).st_size
    tail = os.pread(file.fileno(), 2**16, max(size - 2**16, 0))
    page = tail[max(tail.rfind(b"OggS"), 0) :]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def _chained_blocks(container: Any, stream: Any, audio: Audio, file: BinaryIO) -> Iterator[Block]:
    """FFmpeg stops where a chained Ogg file changes its rate, so open the rest afresh."""
    stopped = yield from _blocks(container, stream, audio)
    while stopped is not None and container.format.name == "ogg":
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            start = data.find(b"OggS\0\2", stopped + 1)
            rest = io.BytesIO(data[start:] if start > 0 else b"")
        try:
            with _open(rest) as link:
                stopped = yield from _blocks(link, link.streams.audio[0], audio)
        except (av.FFmpegError, IndexError):
            break
        stopped = None if stopped is None else start + stopped
    if stopped is not None:
        audio.note(DAMAGED)


def _blocks(container: Any, stream: Any, audio: Audio) -> Generator[Block, None, int | None]:
    """One bad packet loses only itself. Returns the byte reached, if that was not the end."""
    position = 0
    try:
        for packet in container.demux(stream):
            position = packet.pos or position
            try:
                frames = packet.decode()
            except av.FFmpegError:
                if audio.codec.startswith("amr"):  # FFmpeg has no decoder for its silence packets
                    length = int(AMR_PACKET_SECONDS * audio.sample_rate)
                    yield np.zeros((length, 1), np.float32), audio.sample_rate
                if not (audio.codec.startswith("amr") and packet.size <= 6):
                    audio.note(DAMAGED)
                continue
            if packet.is_corrupt and not audio.codec.startswith("pcm"):
                audio.note(DAMAGED)
            yield from ((_as_float(frame), frame.sample_rate) for frame in frames if frame.samples)
    except (av.FFmpegError, IndexError):
        return position
    return None


def _as_float(frame: Any) -> np.ndarray:
    values = frame.to_ndarray()
    values = values.T if frame.format.is_planar else values.reshape(frame.samples, -1)
    if values.dtype.kind == "f":
        return values.astype(np.float32, copy=False)
    full_scale = 2.0 ** (8 * values.dtype.itemsize - 1)
    return (values / full_scale - (values.dtype.kind == "u")).astype(np.float32)
