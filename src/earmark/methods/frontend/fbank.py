"""Log mel bands as Kaldi defines them, which most speaker models take."""

from __future__ import annotations

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from earmark.methods.samples import RATE

WINDOW, HOP, SIZE = 400, 160, 512
LOWEST_HZ, PREEMPHASIS, FULL_SCALE = 20, 0.97, 2**15


def fbank(samples: np.ndarray, bands: int) -> np.ndarray:
    """Shape (frames, bands), with a Hamming window and no dither."""
    frames = sliding_window_view(samples * float(FULL_SCALE), WINDOW)[::HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames -= PREEMPHASIS * np.column_stack([frames[:, 0], frames[:, :-1]])
    power = np.abs(scipy.fft.rfft(frames * np.hamming(WINDOW), SIZE)) ** 2
    mels = np.log1p(np.fft.rfftfreq(SIZE, 1 / RATE) / 700)
    edges = np.linspace(np.log1p(LOWEST_HZ / 700), mels[-1], bands + 2)
    bank = np.array([np.interp(mels, edges[i : i + 3], [0, 1, 0]) for i in range(bands)])
    return np.log(np.maximum(power @ bank.T, np.finfo(np.float32).eps), dtype=np.float32)
