"""A tree over the sessions, and the probability of each way to cut it into chains.

A cut's probability is proportional to the product of the odds of the mergers below it: a
conditional random field, whose sums take one pass up the tree and one down. So a doubtful merger
is settled by those around it, and every count has a probability.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from earmark.methods.channel.evidence import Pairs, linkage
from earmark.methods.channel.metric import renumber
from earmark.methods.channel.weights import Evidence

WINDOW = 0.7  # pairs within this of the best linkage are joined in the same round
CROWD = 600  # clusters; only a large case with few recordings of each phone has more
SHIFTS = np.linspace(-2.5, 2.5, 11)  # quadrature over a case's shift, in standard deviations
SHIFT_CHANCES = softmax(-(SHIFTS**2) / 2)


class Tree(NamedTuple):
    """Nodes from 0 are the leaves, and node `leaves + i` is merger i."""

    leaves: int
    children: np.ndarray  # (mergers, 2)
    rounds: np.ndarray  # (mergers,): a merger's children are of earlier rounds

    def upward(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each round's nodes, and their two children."""
        order = np.argsort(self.rounds, kind="stable")
        rounds = np.split(order, np.flatnonzero(np.diff(self.rounds[order])) + 1)
        return [(self.leaves + i, self.children[i, 0], self.children[i, 1]) for i in rounds]

    def totals(self, values: np.ndarray) -> np.ndarray:
        """For each node, the sum of its leaves' rows."""
        sums = np.concatenate([values, np.zeros((len(self.children), *values.shape[1:]))])
        for nodes, left, right in self.upward():
            sums[nodes] = sums[left] + sums[right]
        return sums

    def tops(self, whole: np.ndarray) -> np.ndarray:
        """For each node, the highest at or above it that is `whole`, else -1; shape (nodes, ...).

        Leaves must be whole.
        """
        tops = np.where(whole.T, np.arange(len(whole)), -1).T
        for nodes, *children in reversed(self.upward()):
            for child in children:
                tops[child] = np.where(tops[nodes] >= 0, tops[nodes], tops[child])
        return tops

    def cut(self, whole: np.ndarray) -> np.ndarray:
        """Each leaf's cluster."""
        return renumber(self.tops(whole)[: self.leaves])

    def inside(self, log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each node: the chance that it is one chain if its parent is not, and the log of the
        sum over its cuts. `log_odds` has shape (mergers, shifts); the results (nodes, shifts)."""
        joined = np.concatenate([np.zeros((self.leaves, log_odds.shape[1])), log_odds])
        chances, sums = np.ones_like(joined), np.zeros_like(joined)
        for nodes, left, right in self.upward():
            joined[nodes] += joined[left] + joined[right]
            parted = sums[left] + sums[right]
            chances[nodes] = expit(joined[nodes] - parted)
            sums[nodes] = np.logaddexp(joined[nodes], parted)
        return chances, sums

    def marginals(self, chances: np.ndarray) -> np.ndarray:
        """From `inside`'s chances: that each node lies within one chain."""
        parted = 1 - chances
        for nodes, *children in reversed(self.upward()):
            for child in children:
                parted[child] *= parted[nodes]
        return 1 - parted

    def samples(self, chances: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """A cut for each column of `inside`'s chances."""
        return map(renumber, self.tops(rng.random(chances.shape) < chances)[: self.leaves].T)


def _partners(cost: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs to join in one round, best first: those that are each other's nearest. A round
    weighs all pairs, so among a CROWD of clusters, the rest then pair up too, to save rounds."""
    free, most, found = np.arange(len(cost)), max(len(cost) // 4, 1), np.zeros((2, 0), int)
    is_crowd = len(cost) > CROWD
    while True:
        own, partner, best = np.arange(len(cost)), cost.argmin(axis=1), cost.min(axis=1)
        is_near = is_crowd | (best < best.min() + WINDOW)
        first = own[(partner[partner] == own) & (own < partner) & is_near]
        first = first[np.argsort(best[first], kind="stable")]
        found = np.hstack([found, free[np.array([first, partner[first]])]])
        if not is_crowd or found.shape[1] >= most:
            return found[0, :most], found[1, :most]
        rest = np.delete(own, np.append(first, partner[first]))
        free, cost = free[rest], cost[np.ix_(rest, rest)]


def grow(pairs: Pairs) -> tuple[Tree, Evidence]:
    """Join clusters that are each other's nearest, and learn from each round what varies within a
    chain. The evidence is each merger's, from just before it was made."""
    clusters = pairs.case.sessions
    nodes = np.arange(leaves := int(clusters.max()) + 1)
    children, rounds, seen = np.zeros((0, 2), int), np.zeros(0, int), []
    while len(nodes) > 1:
        evidence, own = pairs(clusters), np.arange(len(nodes))
        cost = linkage(evidence)
        cost = np.maximum(cost, cost.T) + np.diag(np.full(len(nodes), np.inf))
        first, second = _partners(cost)
        seen.append({k: np.broadcast_to(x, cost.shape)[first, second] for k, x in evidence.items()})
        made = leaves + len(children) + np.arange(len(first))
        children = np.vstack([children, np.column_stack([nodes[first], nodes[second]])])
        rounds = np.append(rounds, np.full(len(first), len(seen)))
        nodes[first], own[second] = made, first
        nodes, clusters = np.delete(nodes, second), renumber(own)[clusters]
    names = seen[0] if seen else ()
    return Tree(leaves, children, rounds), {k: np.concatenate([s[k] for s in seen]) for k in names}
