"""Compressed audio and phone containers, through PyAV."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

import av
import numpy as np

from earmark.files.audio.lengths import (
    ends_early,
    first_ogg_position,
    is_part_of_an_mp3_frame,
    tag_length,
)
from earmark.files.audio.samples import DAMAGED, Audio, Unusable, check_limits
from earmark.files.audio.store import BLOCK_VALUES
from earmark.files.audio.window import File, read_at, size_of

# Containers that hold their own audio. Playlists, concat lists and manifests are not among them.
FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,loas,matroska,mov,mp3,mpeg,mpegts,"
    "nistsphere,ogg,qcp,voc,w64,wav,wv"
)
# These carry no length, so FFmpeg's figure is a guess from the bit rate.
GUESSED_LENGTH = ("aac", "ac3", "amr", "loas", "mp3", "mpeg", "mpegts")
# An encoder's delay and padding count in a stated length. AAC's are long at a low rate.
SLACK_SECONDS, SLACK_SAMPLES = 0.25, 2112 + 1024
AMR_PACKET_SECONDS = 0.02
AMR_SILENCE_BYTES = 6
HEADER_BYTES = 4096
MONO_BLOCK_VALUES = 2**16  # stays in the cache; several channels need longer to judge their mix
SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
# The last word of a tag's name, as in com.apple.quicktime.make and com.android.manufacturer.
TAGS = {
    "encoder": ("encoder", "software", "encoded_by"),
    "make": ("make", "manufacturer"),
    "model": ("model",),
}
Block = tuple[np.ndarray, int]  # float32 (samples, channels), and their rate


def decode_container(file: File) -> Audio:
    """The first audio track that gives any samples."""
    options = {"format_whitelist": FORMATS, "protocol_whitelist": "none"}
    for track in count():
        file.seek(0)
        try:
            container = av.open(file, "r", options=options)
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


def _decode_track(container: Any, stream: Any, file: File) -> Audio | None:
    codec, kind = stream.codec_context, container.format.name.partition(",")[0]
    if codec is None or not codec.sample_rate:
        return None
    position = file.tell()
    header = read_at(file, tag_length(read_at(file, 0, 10)), HEADER_BYTES)
    is_cut = ends_early(file, kind)
    stated = _stated_seconds(container, stream, kind, header) - _start(stream, kind, file)
    size = size_of(file)
    file.seek(position)  # where FFmpeg left it

    check_limits(codec.sample_rate, codec.channels, stated)
    audio = Audio(codec.codec.canonical_name, codec.sample_rate, codec.channels)
    audio.metadata = _metadata(container, stream, kind, header)
    for block, rate in _blocks(_frames(container, stream, audio, size)):
        audio.append(block, rate)
    if not audio.seconds:
        return None
    slack = max(SLACK_SECONDS, SLACK_SAMPLES / audio.sample_rate)
    if is_cut or audio.seconds < stated - slack:
        audio.note(DAMAGED)
    return audio.finish()


def _stated_seconds(container: Any, stream: Any, kind: str, header: bytes) -> float:
    """The length that the header states, or 0."""
    if kind in GUESSED_LENGTH and not (kind == "mp3" and re.search(rb"Xing|Info\0|VBRI", header)):
        return 0.0
    if stream.duration:
        return float(stream.duration * stream.time_base)
    is_alone = len(container.streams) == 1
    return (container.duration or 0) / av.time_base if is_alone else 0.0


def _start(stream: Any, kind: str, file: File) -> float:
    """Ogg and Matroska state when the sound ends, which is its length only if it starts at 0."""
    if kind == "ogg" and stream.codec_context.codec.canonical_name != "opus":
        return float(first_ogg_position(file) * stream.time_base)  # FFmpeg takes it for 0
    return float((stream.start_time or 0) * stream.time_base) if kind in ("ogg", "matroska") else 0


def _metadata(container: Any, stream: Any, kind: str, header: bytes) -> dict[str, str]:
    tags = {
        name.lower().rpartition(".")[2]: value
        for name, value in (*stream.metadata.items(), *container.metadata.items())
    }
    found = {column: next(filter(None, map(tags.get, names)), "") for column, names in TAGS.items()}
    # FFmpeg passes over an Ogg file's vendor string, which is where messaging apps sign.
    if kind == "ogg" and (vendor := re.search(rb"(?:OpusTags|\x03vorbis)(.)\0\0\0", header, re.S)):
        signed = header[vendor.end() :][: vendor[1][0]].decode(errors="replace")
        found["encoder"] = found["encoder"] or signed
    if kind == "matroska" and b"\x42\x82\x84webm" in header:
        kind = "webm"
    if kind == "mov":
        brand = tags.get("major_brand", "qt")[:2]
        kind = {"qt": "mov", "3g": "3gp", "M4": "m4a"}.get(brand, "mp4")
    return found | {"container": kind}


def _frames(container: Any, stream: Any, audio: Audio, size: int) -> Iterator[Any]:
    """One bad packet loses only itself."""
    codec, last = stream.codec_context, None
    is_amr, is_pcm = audio.codec.startswith("amr"), audio.codec.startswith("pcm")
    try:
        for packet in container.demux(stream):
            if packet.size:
                last = packet
            if packet.is_corrupt and not is_pcm:
                audio.note(DAMAGED)
            try:
                yield from codec.decode(packet)
            except av.FFmpegError:
                if is_amr:  # FFmpeg has no decoder for its silence packets
                    yield _silence(AMR_PACKET_SECONDS, audio.sample_rate)
                if not (is_amr and packet.size <= AMR_SILENCE_BYTES):
                    audio.note(DAMAGED)
    except (av.FFmpegError, IndexError):
        audio.note(DAMAGED)
    if last is None:
        return
    if (audio.codec == "mp3" and is_part_of_an_mp3_frame(bytes(last), audio.sample_rate)) or (
        container.format.name == "amr" and last.pos + last.size < size
    ):
        audio.note(DAMAGED)


def _silence(seconds: float, rate: int) -> Any:
    frame = av.AudioFrame.from_ndarray(np.zeros((1, int(seconds * rate)), "f4"), "fltp", "mono")
    frame.sample_rate = rate
    return frame


def _blocks(frames: Iterator[Any]) -> Iterator[Block]:
    """Frames gathered into long blocks: a 20 ms frame costs more to convert than to decode."""
    queue, most = av.AudioFifo(), 0
    for frame in frames:
        frame.pts = None  # gaps in time are no concern of the queue's
        if queue.samples > most:
            yield _as_float(queue.read())
        try:
            queue.write(frame)
        except ValueError:  # another rate, layout or sample format
            if queue.samples:
                yield _as_float(queue.read())
            queue, most = av.AudioFifo(), 0
            queue.write(frame)
        if not most and queue.samples:
            channels = frame.layout.nb_channels
            most = (MONO_BLOCK_VALUES if channels == 1 else BLOCK_VALUES) // channels
    if queue.samples:
        yield _as_float(queue.read())


def _as_float(frame: Any) -> Block:
    kind = np.dtype(SAMPLE_TYPES[frame.format.name.removesuffix("p")])
    channels, planes = frame.layout.nb_channels, frame.planes
    each = [np.frombuffer(x, kind, frame.samples * channels // len(planes)) for x in planes]
    values = np.array(each).T if each[1:] else each[0].reshape(-1, channels)
    if kind.kind != "f":
        values = values / 2.0 ** (8 * kind.itemsize - 1) - (kind.kind == "u")
    return values.astype(np.float32, copy=False), frame.sample_rate
