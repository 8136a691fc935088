"""SILK voice notes, as WeChat and QQ store them: a header, then each packet behind its length."""

from __future__ import annotations

import io
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pysilk

from earmark.files.audio.samples import DAMAGED, Audio, Unusable, check_limits
from earmark.files.audio.window import File, read_at

MAGIC = b"#!SILK_V3"
END = b"\xff\xff"
RATE = 24_000  # the highest that SILK codes at
FRAME = RATE // 50
MOST_FRAMES = 5  # in a packet
LARGEST_PACKET = 2 * FRAME  # bytes, as pysilk takes them


def decode_silk(file: File) -> Audio:
    packets, is_whole = _packets(file)
    frames = _frames_per_packet(packets)
    # pysilk takes one frame from each packet that it is given, and the next from a repeat of it.
    samples = _decode([packet for packet in packets for _ in range(frames)])
    if not len(samples):
        raise Unusable("SILK audio that is damaged beyond reading")
    audio = Audio("silk", RATE, 1)
    audio.metadata = {"container": "silk"}
    audio.append(samples[:, None] / np.float32(2**15), RATE)
    if not is_whole or len(samples) < len(packets) * frames * FRAME:
        audio.note(DAMAGED)
    return audio.finish()


def _packets(file: File) -> tuple[list[bytes], bool]:
    """The whole packets, each with its length, and whether nothing else follows them."""
    file.seek(read_at(file, 0, len(MAGIC) + 1).find(MAGIC[:6]) + len(MAGIC))
    packets: list[bytes] = []
    while (prefix := file.read(2)) and prefix != END:
        length = int.from_bytes(prefix, "little")
        if length > LARGEST_PACKET or len(packet := prefix + file.read(length)) < 2 + length:
            return packets, False
        if length:  # an empty packet stands for a pause that was not sent
            packets.append(packet)
            check_limits(RATE, 1, len(packets) * FRAME / RATE)
    return packets, True


def _frames_per_packet(packets: Sequence[bytes]) -> int:
    """The decoder looks at a new packet only once it has used up the frames of the last."""
    if len(packets) < 2:
        return 1
    first, other = packets[0], max(packets[1:], key=len)
    one, two = (_decode([first, *[then] * MOST_FRAMES]) for then in (first, other))
    length = min(len(one), len(two))
    differing = np.flatnonzero(one[:length] != two[:length])
    return max(int(differing[0]) // FRAME, 1) if len(differing) else 1


def _decode(packets: Sequence[bytes]) -> np.ndarray:
    """16-bit samples, up to the first bad packet."""
    output = io.BytesIO()
    with suppress(pysilk.SilkError):
        pysilk.decode(io.BytesIO(MAGIC + b"".join(packets)), output, RATE)
    return np.frombuffer(output.getvalue(), np.int16)
