"""The hierarchy of a case's voices, and the odds that each of its mergers joins one voice."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform

from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.speakers.odds import Evidence
from earmark.methods.speakers.sets import FAINT, Sums, likeness, variances
from earmark.methods.speakers.space import BLOCK, identity, nearest, neighbours
from earmark.methods.voices.hierarchy import link

NEIGHBOURS = 8
WALK = 5  # steps of the lazy random walk from each recording
DIRECT = 0.05  # the weight of the plain cosine, which orders groups that no walk connects


class Linked(NamedTuple):
    tree: np.ndarray  # in SciPy's form
    affinity: np.ndarray  # (recordings, recordings), from 0 to 1


def diffusion(points: np.ndarray) -> np.ndarray:
    """The cosine between where short walks on the neighbour graph lead from two recordings.

    A voice that varies, as from calm to shouting, is a chain of neighbours, not a round cloud.
    """
    total = len(points)
    near = neighbours(points, min(NEIGHBOURS, max(total // 4, 1)))
    weights = np.tile(1 / np.arange(1, near.shape[1] + 1, dtype=np.float32), total)
    edges = np.arange(total).repeat(near.shape[1]), near.ravel()
    graph = sparse.csr_array((weights, edges), (total, total))
    graph = graph + graph.T
    scale = sparse.diags_array(graph.sum(axis=1) ** -0.5)
    step = (scale @ graph @ scale + sparse.eye_array(total, dtype=np.float32)).tocsr() / 2
    reached = (step @ step).toarray()
    for _ in range(WALK - 2):
        reached = step @ reached
    reached = unit_rows(reached)
    return reached @ reached.T


def link_points(points: np.ndarray, plain: np.ndarray) -> Linked:
    """Average linkage. `points` are in the case's space; `plain` are not adapted to it."""
    affinity, centred = diffusion(points), unit_rows(plain - plain.mean(axis=0))
    distances = 1 - (1 - DIRECT) * affinity - DIRECT * (1 + centred @ centred.T) / 2
    return Linked(link(squareform(distances.clip(0), checks=False), "average"), affinity)


def plain_vectors(vectors: np.ndarray, is_own: bool) -> np.ndarray:
    return vectors.astype(np.float32) if is_own else identity(vectors)


def _branches(tree: np.ndarray, points: np.ndarray) -> tuple[Sums, Sums]:
    """The sums of the two branches of each merger."""
    pairs = tree[:, :2].astype(int)
    table = np.zeros((2 * len(points) - 1, points.shape[1] + 2))
    table[: len(points)] = np.column_stack(
        [np.ones(len(points)), points, np.vecdot(points, points)]
    )
    for node, (left, right) in enumerate(pairs, len(points)):
        table[node] = table[left] + table[right]
    sums = Sums(table[:, 0], table[:, 1:-1], table[:, -1])
    return sums.take(pairs[:, 0]), sums.take(pairs[:, 1])


def merger_evidence(
    tree: np.ndarray, points: np.ndarray, plain: np.ndarray, is_own: bool
) -> Evidence:
    """How well the graph connects the two branches of each merger, and how far apart they lie
    for their spread."""
    near = neighbours(points, 1)[:, 0]
    columns = []
    for vectors in (points, plain - plain.mean(axis=0)):
        one, other = _branches(tree, vectors)
        usual = float(((vectors - vectors[near]) ** 2).sum(axis=1).mean())
        between, within = variances(one, other, usual / 2)
        columns += [
            np.log(between / within + FAINT),
            np.log(within / (usual / 2 + 1e-12)).clip(-3, 3),
        ]
    smaller, larger = np.sort([one.sizes, other.sizes], axis=0)
    connection = np.log(1.001 - tree[:, 2])
    columns += [
        connection,
        np.log(smaller),
        np.log(larger),
        np.full(len(tree), len(points) ** -0.5),
    ]
    columns += [1 / smaller, columns[2] / smaller, connection / smaller]
    if is_own:
        return Evidence(np.column_stack(columns), None)
    shared = np.full(len(tree), np.linalg.norm(plain.mean(axis=0)))  # as by a language or a studio
    absolute = np.column_stack([likeness(*_branches(tree, plain)), shared])
    return Evidence(np.column_stack(columns), absolute)


def attach(points: np.ndarray, anchors: np.ndarray, affinity: np.ndarray) -> np.ndarray:
    """For each of `points`, the one of its nearest anchors that is most like the rest of them."""
    found = [np.zeros(0, int)]
    for start in range(0, len(points), BLOCK):
        near = nearest(points[start : start + BLOCK] @ anchors.T, min(NEIGHBOURS, len(anchors)))
        support = (
            affinity[near[:, :, None], near[:, None]] @ np.arange(1, near.shape[1] + 1) ** -0.5
        )
        found.append(near[np.arange(len(near)), support.argmax(axis=1)])
    return np.concatenate(found)


def graft(tree: np.ndarray, anchors: np.ndarray, stand_ins: np.ndarray) -> np.ndarray:
    """The anchors' tree as one of all recordings: each other joins its stand-in at height 0.

    `anchors` are row numbers, and `stand_ins` gives every row's place among them.
    """
    total, nodes = len(stand_ins), anchors.tolist()
    sizes, rows = [1] * total, []

    def join(left: int, right: int, height: float) -> int:
        sizes.append(sizes[left] + sizes[right])
        rows.append((left, right, height, sizes[-1]))
        return len(sizes) - 1

    extras = np.setdiff1d(np.arange(total), anchors)
    for row, place in zip(extras.tolist(), stand_ins[extras].tolist(), strict=True):
        nodes[place] = join(nodes[place], row, 0)
    for left, right, height, _ in tree:
        nodes.append(join(nodes[int(left)], nodes[int(right)], height))
    return np.array(rows, float).reshape(-1, 4)
