"""One channel's samples at the working rate, held on disk once they are long."""

from __future__ import annotations

import tempfile

import numpy as np
import soxr

from earmark.methods.samples import RATE, Samples

IN_MEMORY_BYTES = 2**26
BLOCK_VALUES = 2**20


class Store:
    """`write` blocks at any rate and `flush`; then slice it."""

    def __init__(self, in_memory_bytes: int = IN_MEMORY_BYTES) -> None:
        self._file = tempfile.SpooledTemporaryFile(in_memory_bytes)  # noqa: SIM115
        self._length = 0
        self._rate = RATE
        self._resampler: soxr.ResampleStream | None = None

    def __del__(self) -> None:
        self._file.close()

    def write(self, mono: np.ndarray, rate: int) -> None:
        if rate != self._rate:
            self.flush()
            self._rate = rate
            self._resampler = None if rate == RATE else soxr.ResampleStream(rate, RATE, 1)
        self._put(np.ascontiguousarray(mono), last=False)

    def copy(self, other: Samples) -> None:
        """Add samples that are at the working rate."""
        for start in range(0, len(other), BLOCK_VALUES):
            self.write(other[start : start + BLOCK_VALUES], RATE)

    def flush(self) -> None:
        self._put(np.zeros(0, np.float32), last=True)
        self._rate, self._resampler = RATE, None

    def _put(self, mono: np.ndarray, last: bool) -> None:
        if self._resampler is not None:
            mono = self._resampler.resample_chunk(mono, last=last)
        self._file.seek(4 * self._length)
        self._file.write(mono.data)
        self._length += len(mono)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, where: slice, /) -> np.ndarray:
        start, stop, _ = where.indices(self._length)
        self._file.seek(4 * start)
        return np.frombuffer(self._file.read(4 * max(stop - start, 0)), np.float32)
