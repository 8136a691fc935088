"""Agglomerative clustering: the linkage, its cut, and its Newick form."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from earmark.errors import EarmarkError
from earmark.methods.clustering.metrics import by_size

MOST_GROUPS = 100
LEAST_MODULARITY = 0.35  # a single cloud reaches about 0.3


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


def estimate_count(distances: np.ndarray, tree: np.ndarray) -> tuple[int, dict[int, float]]:
    """The cut that best keeps each series with its nearest neighbours, beyond chance; and that
    score, the neighbour graph's modularity, for every count."""
    square = squareform(distances.astype(np.float32))
    total = len(square)
    np.fill_diagonal(square, np.inf)
    reach = min(max(int(total**0.5 / 2), 2), total - 1)
    neighbours = np.array([np.argsort(row, kind="stable")[:reach] for row in square])
    scores = {1: 0.0}
    for count in range(2, min(MOST_GROUPS, total // 2) + 1):
        groups = cut(tree, count)
        chance = ((np.bincount(groups) / total) ** 2).sum()
        scores[count] = float((groups[neighbours] == groups[:, None]).mean() - chance)
    best = max(scores, key=scores.__getitem__)
    return (best if scores[best] >= LEAST_MODULARITY else 1), scores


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
