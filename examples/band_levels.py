"""A feature of your own: any function from samples to a vector of fixed length."""

import numpy as np
from scipy.signal import welch


def band_levels(samples: np.ndarray, rate: int) -> np.ndarray:
    """How each band's median level differs from the next one's, in dB."""
    _, power = welch(samples, rate, nperseg=128, average="median")
    return np.diff(10 * np.log10(power + 1e-15))
