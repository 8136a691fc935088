"""A given number of clusters where phones cannot be told from voices, as when each has one user.

The search would merge such clusters, since a voice alone could explain their differences. Here
nothing is discounted: many perturbed clusterings vote.
"""

from __future__ import annotations

import numpy as np

from earmark.methods.channel.cepstra import SIZE, voice_spread
from earmark.methods.channel.metric import Cloud
from earmark.methods.channel.moves import ward
from earmark.methods.clustering.spectral import unit_rows

VOTERS = 12
RIDGE = 3.7


def vote(
    cloud: Cloud,
    count: int,
    rows: np.ndarray,
    rng: np.random.Generator,
    before: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """`count` clusters, and the voters' groupings. They work in the space learned `before`."""
    votes = []
    for least in rng.uniform(2, 7, VOTERS):
        if before is None:
            points = cloud.vectors / np.outer([1, 1.2], voice_spread(least)).ravel()
        else:
            points = cloud.fit(before, least**2 / 2).points
        points = unit_rows((points * rng.uniform(0.3, 1.7, SIZE)).astype(np.float32))
        start = ward(points, int(count * rng.uniform(1, 1.4)), rows)
        votes.append(cloud.settle(start, 1, RIDGE, count).clusters)
    ballots = np.hstack([np.eye(one.max() + 1, dtype=np.float32)[one] for one in votes])
    return cloud.settle(ward(ballots, count, rows), 6, RIDGE, count).clusters, np.array(votes)
