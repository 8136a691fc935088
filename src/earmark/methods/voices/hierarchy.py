"""Agglomerative clustering: the linkage, its cut, and its Newick form."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from earmark.errors import EarmarkError
from earmark.methods.clustering.metrics import by_size

MOST_GROUPS = 100
SAMPLE = 800  # series on which the silhouette and the test for one cloud are computed
STRONG = 0.7  # a silhouette that settles the count (Kaufman and Rousseeuw's "strong structure")
NULL_DRAWS, NULL_AXES = 3, 50
NULL_MARGINS = (0.04, 0.1)  # by which modularity or the silhouette must beat chance


def link(distances: np.ndarray, method: str) -> np.ndarray:
    if not len(distances):
        raise EarmarkError("Grouping voices needs at least two usable series or recordings.")
    return hierarchy.linkage(distances, method)


def cut(tree: np.ndarray, groups: int) -> np.ndarray:
    """Exactly `groups` groups, whatever ties or inversions the heights have; largest first."""
    if groups > len(tree) + 1:
        raise EarmarkError(
            f"{groups} groups were asked for, but there are only {len(tree) + 1} voices."
        )
    ranked = tree.copy()
    ranked[:, 2] = np.arange(len(tree))
    return by_size(hierarchy.fcluster(ranked, len(tree) - groups + 0.5, "distance"))


def _modularities(square: np.ndarray, cuts: Sequence[np.ndarray]) -> np.ndarray:
    """For each cut: the share of near neighbours that stay together, beyond chance."""
    reach = min(max(int(len(square) ** 0.5), 2), len(square) - 1)
    orders = (np.argsort(row, kind="stable")[: reach + 1] for row in square)
    neighbours = np.array([order[order != own][:reach] for own, order in enumerate(orders)])
    return np.array(
        [
            (groups[neighbours] == groups[:, None]).mean()
            - ((np.bincount(groups) / len(groups)) ** 2).sum()
            for groups in cuts
        ]
    )


def _cuts(tree: np.ndarray) -> list[np.ndarray]:
    """Into 1, 2, ... groups."""
    return [cut(tree, count + 1) for count in range(min(MOST_GROUPS, (len(tree) + 1) // 2))]


def _fits(square: np.ndarray, cuts: Sequence[np.ndarray]) -> np.ndarray:
    """The mean silhouette of each cut."""
    return np.array([silhouettes(square, by_size(groups)).mean() for groups in cuts])


def _best_division(square: np.ndarray) -> np.ndarray:
    """The highest modularity, and the highest silhouette."""
    cuts = _cuts(link(squareform(square, checks=False), "ward"))
    return np.array([_modularities(square, cuts).max(), _fits(square, cuts).max()])


def is_one_cloud(square: np.ndarray) -> bool:
    """Whether Gaussian points with the same spread along each axis divide about as well."""
    products = -(square.astype(float) ** 2) / 2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.linalg.eigvalsh(products)[-NULL_AXES:].clip(0))
    clouds = np.random.default_rng(0).normal(size=(NULL_DRAWS, len(square), len(spreads)))
    by_chance = [_best_division(squareform(pdist(cloud * spreads))) for cloud in clouds]
    return bool((_best_division(square) < np.mean(by_chance, axis=0) + NULL_MARGINS).all())


def estimate_count(distances: np.ndarray, tree: np.ndarray) -> tuple[int, dict[int, float]]:
    """The count, and the neighbour graph's modularity for every count.

    Modularity cannot see groups smaller than a neighbourhood, and the silhouette favours the
    coarsest division. Both err low, so the higher of their two counts is taken.
    """
    square, cuts = squareform(distances.astype(np.float32)), _cuts(tree)
    scores = _modularities(square, cuts)
    rows = np.linspace(0, len(square) - 1, min(len(square), SAMPLE)).astype(int)
    sample = square[np.ix_(rows, rows)]
    fits = _fits(sample, [groups[rows] for groups in cuts])
    best = fits.argmax() if fits.max() > STRONG else max(scores.argmax(), fits.argmax())
    return 1 if is_one_cloud(sample) else 1 + int(best), dict(enumerate(scores.tolist(), 1))


def silhouettes(square: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each series, from -1 (nearer another group) to 1 (much nearer its own)."""
    member = np.eye(groups.max() + 1, dtype=square.dtype)[groups]
    sizes, rows = member.sum(axis=0), np.arange(len(groups))
    sums = square @ member
    own = sums[rows, groups] / np.maximum(sizes[groups] - 1, 1)
    other = np.where(member > 0, np.inf, sums / sizes).min(axis=1)
    defined = (sizes[groups] > 1) & np.isfinite(other)
    other = np.where(defined, other, own)
    return (other - own) / np.maximum(np.maximum(own, other), 1e-30)


def newick(tree: np.ndarray, names: Sequence[str]) -> str:
    texts = ["'" + " ".join(name.replace("'", "''").splitlines()) + "'" for name in names]
    heights = [0.0] * len(names)
    for left, right, height, _ in tree:
        branches = (f"{texts[i]}:{height - heights[i]:.6g}" for i in (int(left), int(right)))
        texts.append(f"({','.join(branches)})")
        heights.append(height)
        texts[int(left)] = texts[int(right)] = ""
    return texts[-1] + ";\n"
