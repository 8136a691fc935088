"""What earlier formats stored, in today's terms."""

from __future__ import annotations

from typing import Any

import numpy as np

FORMAT_1_TERMS = 128  # of the floor and of the upper spectrum
FORMAT_1_EDGE = 8  # bins whose mean stood in for all those above a model's band


def scorer_from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Its features were linear in two of today's spectra, so they fold into its axes. It took
    recordings of any band and bit depth."""
    import scipy.fft

    from earmark.methods.channel.cepstra import LEVELS
    from earmark.methods.channel.spectra import BINS

    band, spectra = stored["band"], np.eye(LEVELS, 2 * BINS).reshape(LEVELS, 2, BINS)
    spectra[..., band:] = spectra[..., band - FORMAT_1_EDGE : band].mean(axis=-1, keepdims=True)
    spectra -= spectra[:, 1:].mean(axis=-1, keepdims=True)
    features = scipy.fft.dct(spectra, norm="ortho")[..., :FORMAT_1_TERMS].reshape(LEVELS, -1)
    axes = stored["axes"]
    moved = {"axes": features @ axes, "origin": stored["mean"] @ axes}
    return stored | moved | {"bands": 0, "depths": [False, True]}
