"""k-means, as the paper's last step."""

from __future__ import annotations

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from earmark.methods.clustering.metrics import by_size


def kmeans(points: np.ndarray, count: int, starts: int, seed: int) -> np.ndarray:
    """Cluster numbers from 0, largest first. Identical points may leave fewer than `count`."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = KMeans(count, n_init=starts, random_state=seed)
        return by_size(model.fit_predict(points.astype(float)))
