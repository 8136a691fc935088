"""Mono samples at the working rate, held on disk once they are long."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass

import numpy as np
import soxr

from earmark import limits
from earmark.methods.samples import RATE, Samples, finest_step

IN_MEMORY_BYTES = 2**26
BLOCK_VALUES = 2**20
DEAD = 1e-3  # a channel with less than this share of the strongest one's power
LOUDEST = 1e6  # float files may pass 1; beyond this a value is corrupt
DAMAGED = "damaged: parts could not be decoded or are cut off; the rest is used"


class Unusable(Exception):
    """A file gives no audio. The message is the reason, as `recordings.csv` shows it."""


@dataclass(frozen=True)
class Span:
    """A stretch of other samples, read only when sliced."""

    source: Samples
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def __getitem__(self, where: slice, /) -> np.ndarray:
        start, stop, _ = where.indices(len(self))
        return self.source[self.start + start : self.start + stop]

    @property
    def step(self) -> float:
        return finest_step(self.source)


def check_limits(rate: int, channels: int, seconds: float) -> None:
    if not limits.MIN_RATE <= rate <= limits.MAX_RATE:
        raise Unusable(
            f"sample rate of {rate} Hz is outside the limits of "
            f"{limits.MIN_RATE} to {limits.MAX_RATE} Hz"
        )
    if channels > limits.MAX_CHANNELS:
        raise Unusable(f"{channels} channels are more than the limit of {limits.MAX_CHANNELS}")
    if seconds > limits.MAX_SECONDS:
        raise Unusable(f"longer than the limit of {limits.MAX_SECONDS // 3600} hours")


def mix_down(block: np.ndarray) -> np.ndarray:
    """(samples, channels) to mono: dead channels are left out, inverted ones turned back."""
    if block.shape[1] == 1:
        return block[:, 0]
    gram = np.cov(block.T, bias=True)
    power = np.diag(gram)
    live = power >= DEAD * power.max()
    first = int(np.argmax(live))
    inverted = gram[first] < -0.3 * np.sqrt(power[first] * power)
    return block @ (np.where(inverted, -1, 1) * live / live.sum()).astype(np.float32)


class Audio:
    """A decoded file. Decoders `append` blocks and `finish`; everything else slices it."""

    def __init__(self, codec: str, sample_rate: int, channels: int) -> None:
        self.codec, self.sample_rate, self.channels = codec, sample_rate, channels
        self.seconds = 0.0
        self.notes: list[str] = []
        self.metadata: dict[str, str] = {}  # container, encoder, make and model, as the file says
        self.silent = True
        self.step = 1.0  # of the quantisation, before mixing and resampling
        self._store = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        self._length = 0
        self._rate = RATE
        self._resampler: soxr.ResampleStream | None = None

    def __del__(self) -> None:
        self._store.close()

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def append(self, block: np.ndarray, rate: int) -> None:
        """Add float32 samples of shape (samples, channels)."""
        check_limits(rate, block.shape[1], self.seconds)
        self.seconds += len(block) / rate
        if not -LOUDEST < block.min() <= block.max() < LOUDEST:
            block = np.where(np.abs(block) < LOUDEST, block, np.float32(0))
            self.note("damaged: samples that were NaN or out of range are set to zero")
        self.step = min(self.step, finest_step(block[:, 0]))
        mono = np.ascontiguousarray(mix_down(block))
        self.silent &= bool(mono.min() == mono.max())
        if rate != self._rate:
            self.finish()
            self._rate = rate
            self._resampler = None if rate == RATE else soxr.ResampleStream(rate, RATE, 1)
        self._write(mono, last=False)

    def extend(self, other: Audio) -> Audio:
        """Add another finished recording to this finished one."""
        self.seconds += other.seconds
        check_limits(RATE, 1, self.seconds)
        self.silent &= other.silent
        self.step = min(self.step, other.step)
        for start in range(0, len(other), BLOCK_VALUES):
            self._write(other[start : start + BLOCK_VALUES], last=False)
        for note in other.notes:
            self.note(note)
        return self

    def finish(self) -> Audio:
        self._write(np.zeros(0, np.float32), last=True)
        self._resampler = None
        return self

    def _write(self, mono: np.ndarray, last: bool) -> None:
        if self._resampler is not None:
            mono = self._resampler.resample_chunk(mono, last=last)
        self._store.write(mono.data)
        self._length += len(mono)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, where: slice, /) -> np.ndarray:
        start, stop, _ = where.indices(self._length)
        self._store.seek(4 * start)
        return np.frombuffer(self._store.read(4 * max(stop - start, 0)), np.float32)
