"""Small pictures for the reports: the map, the similarity matrix and the spectral signatures."""

from __future__ import annotations

import io
from itertools import zip_longest
from typing import Any

import numpy as np
from PIL import Image
from scipy.special import softmax

from earmark.methods.channel.metric import blocks, distances, means
from earmark.methods.channel.spectra import HZ
from earmark.report.page import embedded

MAP_SIZE, MARGIN = np.array([540, 540]), 24
MATRIX_SIDE = 480
NUMBER_ROOM = 19  # pixels that a cluster's number takes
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


def _beside(places: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For each centre, the nearest spot where its number hides few dots and no earlier number."""
    turns = np.exp(2j * np.pi * np.arange(12) / 12)
    offsets = np.outer(NUMBER_ROOM * np.array([1, 1.4, 1.8, 2.3, 2.8]), -1j * turns).ravel()
    dots = places[:: len(places) // 2000 + 1] @ [1, 1j]
    spots = np.zeros(0, complex)
    for centre in centres @ [1, 1j]:
        tried = (centre + offsets)[:, None]
        hidden = (abs(tried - dots) < 0.95 * NUMBER_ROOM).sum(axis=1)
        clashes = (abs(tried - spots) < 1.2 * NUMBER_ROOM).any(axis=1)
        spots = np.append(spots, tried[np.lexsort((hidden, clashes))[0]])
    return np.column_stack([spots.real, spots.imag]).clip(
        NUMBER_ROOM / 2, MAP_SIZE - NUMBER_ROOM / 2
    )


def map_places(points: np.ndarray, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pixel positions of points and of the clusters' numbers. A point that is near two centres
    lies between them."""
    centres = means(points, clusters)
    anchors, residuals = _flatten(centres), points - centres[clusters]
    gaps = np.sqrt(distances(anchors, anchors))[np.triu_indices(len(anchors), 1)]
    spread = residuals @ np.linalg.eigh(residuals.T @ residuals)[1][:, -2:]
    spread *= (np.quantile(gaps, 1 / len(anchors)) if len(gaps) else 1) / 8 / (spread.std() + 1e-9)
    pulls = (softmax(-distances(points[x], centres) / 3, axis=1) for x in blocks(points, centres))
    places = np.vstack([pull @ anchors for pull in pulls]) + spread
    low, high = places.min(axis=0), places.max(axis=0)
    scale = (MAP_SIZE - 2 * MARGIN) / (high - low + 1e-9)
    places = (places - low) * scale + MARGIN
    middles = [np.median(places[clusters == code], axis=0) for code in range(len(centres))]
    return places, _beside(places, np.array(middles))


def matrix_image(similarity: np.ndarray) -> str:
    """Similarities from 0 (white) to 1 (dark), a pixel for each."""
    shade = np.clip(similarity, 0, 1)[..., None]
    cells = (255 - shade * np.array([239, 207, 155])).astype(np.uint8)
    Image.fromarray(cells).save(file := io.BytesIO(), "PNG", compress_level=3)
    return embedded("image/png", file.getvalue())


def matrix_blocks(clusters: np.ndarray) -> list[dict[str, Any]]:
    """Each run of one cluster along the matrix's side, in pixels: its start, its size, and the
    place of its number, moved back as far as the later ones need. Numbers without room get None.
    """
    starts = np.flatnonzero(np.diff(clusters, prepend=clusters[0] - 1))
    edges = np.append(starts, len(clusters)) * MATRIX_SIDE / len(clusters)
    places = ((edges[:-1] + edges[1:]) / 2)[clusters[starts] >= 0]
    places = places[: 2 * MATRIX_SIDE // NUMBER_ROOM]
    steps = NUMBER_ROOM / 2 * np.arange(len(places))  # they alternate between two lines
    latest = np.minimum(places - steps, MATRIX_SIDE - NUMBER_ROOM / 2 * len(places))
    places = np.minimum.accumulate(latest[::-1])[::-1].clip(0) + steps
    return [
        {"cluster": int(cluster), "start": round(start, 1), "size": round(size, 1), "place": place}
        for cluster, start, size, place in zip_longest(
            clusters[starts], edges[:-1].tolist(), np.diff(edges).tolist(), places.round().tolist()
        )
    ]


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
