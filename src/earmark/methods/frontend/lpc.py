"""Linear-prediction cepstra, the features of the voice paper's Japanese Vowels."""

from __future__ import annotations

import numpy as np

from earmark.methods.frontend.frames import frame_blocks
from earmark.methods.samples import Samples


def levinson(correlation: np.ndarray) -> np.ndarray:
    """Predictors a (frames, order), x[n] ~ sum a[k] x[n-1-k], from autocorrelations."""
    predictor = np.zeros((len(correlation), correlation.shape[1] - 1))
    error = correlation[:, 0] * (1 + 1e-9) + 1e-30
    for k in range(predictor.shape[1]):
        known = predictor[:, :k]
        reflection = (correlation[:, k + 1] - np.vecdot(known, correlation[:, k:0:-1])) / error
        predictor[:, :k] = known - reflection[:, None] * known[:, ::-1]
        predictor[:, k] = reflection
        error = error * (1 - reflection**2) + 1e-30
    return predictor


def predictor_cepstra(predictor: np.ndarray) -> np.ndarray:
    """c1, c2, ... of the all-pole filter."""
    cepstra = predictor.copy()
    for n in range(1, predictor.shape[1]):
        weights = np.arange(1, n + 1) / (n + 1)
        cepstra[:, n] += np.vecdot(cepstra[:, :n] * weights, predictor[:, :n][:, ::-1])
    return cepstra


def lpc_cepstra(samples: Samples, window: int, hop: int, order: int = 12) -> np.ndarray:
    """Shape (frames, order)."""
    parts = []
    for frames in frame_blocks(samples, window, hop, preemphasis=0.97):
        tapered = frames * np.hamming(window)
        lags = [np.vecdot(tapered[:, lag:], tapered[:, : window - lag]) for lag in range(order + 1)]
        parts.append(predictor_cepstra(levinson(np.stack(lags, axis=1))).astype(np.float32))
    return np.concatenate(parts)
