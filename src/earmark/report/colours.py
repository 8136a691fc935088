"""A colour for each cluster."""

from __future__ import annotations

from functools import cache

import numpy as np

GREY = "#8a8a8a"
FIRST = ("#0072b2", "#c85200", "#00875f", "#b5578c", "#8f6b00", "#6a3d9a")  # apart for most eyes
COLOURS = 64
LIGHTNESS = (0.3, 0.66)  # in Oklab; a white number can be read on these
LEAST_CHROMA = 0.05  # grey stands for no cluster
_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]])
_OPPONENTS = np.array(
    [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
)


def oklab(rgb: np.ndarray) -> np.ndarray:
    """(colours, 3) from 0 to 255, in Ottosson's space where distance is seen difference."""
    return np.cbrt((rgb / 255) ** 2.2 @ _CONES.T) @ _OPPONENTS.T


@cache
def _palette() -> list[str]:
    """Glasbey's rule: each further colour is the one farthest from all before it."""
    rgb = np.indices((16, 16, 16), np.uint8).reshape(3, -1).T * np.uint8(17)
    seen = oklab(rgb)
    fits = (LIGHTNESS[0] < seen[:, 0]) & (seen[:, 0] < LIGHTNESS[1])
    fits &= np.hypot(seen[:, 1], seen[:, 2]) > LEAST_CHROMA
    palette, gaps = list(FIRST), np.where(fits, np.inf, 0)
    for number in range(COLOURS):
        if number == len(palette):
            palette.append(f"#{rgb[gaps.argmax()].tobytes().hex()}")
        taken = oklab(np.frombuffer(bytes.fromhex(palette[number][1:]), np.uint8))
        gaps = np.minimum(gaps, np.linalg.norm(seen - taken, axis=1))
    return palette


def colour(cluster: int) -> str:
    """Clusters count from 0; a negative one is none."""
    return _palette()[cluster % COLOURS] if cluster >= 0 else GREY
