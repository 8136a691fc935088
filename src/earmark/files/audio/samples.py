"""A decoded file: its channels' mix at the working rate, and what was noticed on the way."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from earmark import limits
from earmark.files.audio.sides import MOST_SIDES, Sides
from earmark.files.audio.store import Store
from earmark.methods.samples import FINE_STEP, RATE, Samples, finest_step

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


class Audio(Store):
    """A decoded file. Decoders `append` blocks and `finish`; everything else slices it."""

    def __init__(self, codec: str, sample_rate: int, channels: int) -> None:
        super().__init__()
        self.codec, self.sample_rate, self.channels = codec, sample_rate, channels
        self.seconds = 0.0
        self.notes: list[str] = []
        self.metadata: dict[str, str] = {}  # container, encoder, make and model, as the file says
        self.silent = True
        self.step = 1.0  # of the quantisation, before mixing and resampling
        self.sides: dict[int, Store] = {}  # its channels from 1, if they hold different sounds
        self._sides = Sides(channels) if 1 < channels <= MOST_SIDES else None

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
        if self.step > FINE_STEP:
            self.step = min(self.step, finest_step(block[:, 0]))
        if self._sides:
            self._sides.append(block, rate, self)
        mono = mix_down(block)
        self.silent = self.silent and bool(mono.min() == mono.max())
        self.write(mono, rate)

    def extend(self, other: Audio) -> Audio:
        """Add another finished recording to this finished one."""
        self.seconds += other.seconds
        check_limits(RATE, 1, self.seconds)
        self.silent &= other.silent
        self.step = min(self.step, other.step)
        for number in other.sides.keys() - self.sides.keys():
            self.sides[number] = Store()
            self.sides[number].copy(self)
        for number, side in self.sides.items():
            side.copy(other.sides.get(number, other))
        self.copy(other)
        for note in other.notes:
            self.note(note)
        return self

    def finish(self) -> Audio:
        self.flush()
        self.sides, self._sides = self._sides.finish() if self._sides else {}, None
        return self
