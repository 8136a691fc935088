"""Small pictures for the reports: the map, the similarity matrix and the spectral signatures."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from PIL import Image, ImageColor
from scipy.special import softmax

from earmark.methods.channel.metric import distances, means
from earmark.methods.channel.spectra import HZ
from earmark.report.page import colour, embedded

MAP_SIZE, MARGIN = np.array([640, 440]), 30
MATRIX_SIDE = 480
SIGNATURE_HEIGHT, SIGNATURE_DB = 120, 24


def _flatten(centres: np.ndarray) -> np.ndarray:
    """Two coordinates that keep the order of the centres' distances, by stress majorisation."""
    wanted = distances(centres, centres) ** 0.25
    np.fill_diagonal(wanted, 0)
    angles = 2.4 * np.arange(len(centres))
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    for _ in range(200):
        pull = wanted / np.sqrt(distances(places, places) + 1e-9)
        places = (pull.sum(axis=1)[:, None] * places - pull @ places) / len(places)
    return places


def map_places(points: np.ndarray, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pixel positions of points and of centres. A point that is near two centres lies between
    them."""
    centres = means(points, clusters)
    anchors, residuals = _flatten(centres), points - centres[clusters]
    gaps = np.sqrt(distances(anchors, anchors))[np.triu_indices(len(anchors), 1)]
    spread = residuals @ np.linalg.eigh(residuals.T @ residuals)[1][:, -2:]
    spread *= (np.quantile(gaps, 1 / len(anchors)) if len(gaps) else 1) / 8 / (spread.std() + 1e-9)
    places = softmax(-distances(points, centres) / 3, axis=1) @ anchors + spread
    low, high = places.min(axis=0), places.max(axis=0)
    scale = (MAP_SIZE - 2 * MARGIN) / (high - low + 1e-9)
    return (places - low) * scale + MARGIN, (anchors - low) * scale + MARGIN


def matrix_image(similarity: np.ndarray, clusters: np.ndarray) -> str:
    """Similarities from 0 (white) to 1 (dark), with the clusters' colours along two edges."""
    shade = np.clip(similarity, 0, 1)[..., None]
    cells = (255 - shade * np.array([239, 207, 155])).astype(np.uint8)
    edge = np.array([ImageColor.getrgb(colour(c)) for c in clusters], np.uint8)
    canvas = Image.new("RGB", (MATRIX_SIDE + 14,) * 2, "white")
    for pixels, size, corner in (
        (cells, (MATRIX_SIDE, MATRIX_SIDE), (14, 14)),
        (edge[None], (MATRIX_SIDE, 10), (14, 0)),
        (edge[:, None], (10, MATRIX_SIDE), (0, 14)),
    ):
        canvas.paste(Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST), corner)
    canvas.save(file := io.BytesIO(), "PNG", compress_level=3)
    return embedded("image/png", file.getvalue())


def signature(curves: np.ndarray) -> dict[str, Any]:
    """SVG points of the median of curves in dB, and of the band that holds eight in ten."""
    levels = np.quantile(curves[:, ::2], [0.1, 0.5, 0.9], axis=0)
    low, middle, high = SIGNATURE_HEIGHT / 2 * (1 - np.clip(levels / SIGNATURE_DB, -1, 1))
    across = HZ[::2] / 25

    def points(xs: np.ndarray, ys: np.ndarray) -> str:
        return " ".join(f"{x:.0f},{y:.0f}" for x, y in zip(xs, ys, strict=True))

    return {
        "line": points(across, middle),
        "band": points(np.r_[across, across[::-1]], np.r_[low, high[::-1]]),
    }
