"""MFCCs as python_speech_features defines them, batched in float32."""

from __future__ import annotations

from functools import cache

import numpy as np
import scipy.fft

from earmark.methods.frontend.frames import frame_blocks
from earmark.methods.samples import RATE, Samples

TINY = np.float32(np.finfo(float).eps)


def mel_bank(filters: int, size: int) -> np.ndarray:
    """Triangles of shape (filters, size // 2 + 1), with corners on whole bins, even in mels."""
    mels = np.linspace(0, 2595 * np.log10(1 + RATE / 2 / 700), filters + 2)
    corners = np.floor((size + 1) * (700 * (10 ** (mels / 2595) - 1)) / RATE)[:, None]
    low, peak, high, bins = corners[:-2], corners[1:-1], corners[2:], np.arange(size // 2 + 1)
    rising, falling = (bins - low) / (peak - low).clip(1), (high - bins) / (high - peak).clip(1)
    return np.where(bins < peak, rising, falling).clip(0)


@cache
def _matrices(
    window: int, filters: int, coefficients: int, lift: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The taper; power spectrum -> (mel bands, energy); their logs -> cepstra."""
    size = max(512, 1 << (window - 1).bit_length())
    bank = np.vstack([mel_bank(filters, size), np.ones(size // 2 + 1)]).T / size
    cosines = np.zeros((filters + 1, coefficients))
    cosines[:-1] = scipy.fft.dct(np.eye(filters), norm="ortho")[:, :coefficients]
    if lift > 0:
        cosines *= 1 + lift / 2 * np.sin(np.pi * np.arange(coefficients) / lift)
    cosines[:, 0] = np.arange(filters + 1) == filters  # log energy takes the place of c0
    bank = np.ascontiguousarray(bank, np.float32)
    return np.hamming(window).astype(np.float32), bank, cosines.astype(np.float32)


def mfcc(
    samples: Samples,
    window: int = 480,
    hop: int = 240,
    coefficients: int = 13,
    filters: int = 26,
    preemphasis: float = 0.97,
    lift: int = 22,
) -> np.ndarray:
    """Cepstra of 16 kHz samples, shape (frames, coefficients). No mean is subtracted."""
    taper, bank, cosines = _matrices(window, filters, coefficients, lift)
    parts = []
    for frames in frame_blocks(samples, window, hop, preemphasis):
        padded = np.zeros((len(frames), 2 * len(bank) - 2), np.float32)
        np.multiply(frames, taper, out=padded[:, :window])
        power = np.abs(scipy.fft.rfft(padded))
        power *= power
        bands = power @ bank
        bands[bands == 0] = TINY
        parts.append(np.log(bands, out=bands) @ cosines)
    return np.concatenate(parts)


def delta(features: np.ndarray, reach: int) -> np.ndarray:
    """The regression slope over `reach` frames to each side; the edges repeat."""
    count = len(features)
    padded = features[np.clip(np.arange(-reach, count + reach), 0, count - 1)]
    slope = np.zeros_like(features)
    for lag in range(1, reach + 1):
        slope += lag * (padded[reach + lag :][:count] - padded[reach - lag :][:count])
    return slope / (2 * sum(lag**2 for lag in range(1, reach + 1)))


def with_deltas(static: np.ndarray, reach: int = 2) -> np.ndarray:
    """Cepstra, deltas and double deltas side by side: 13 columns become 39."""
    slope = delta(static, reach)
    return np.hstack([static, slope, delta(slope, reach)])
