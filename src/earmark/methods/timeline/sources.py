"""Gather stretches into sources, each of one chain."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from earmark.methods.channel.metric import renumber
from earmark.methods.timeline.contrast import Pools

BATCH = 200  # stretches that join the sources so far, so that the cost is linear in the length
LogOdds = Callable[[Pools, Pools], np.ndarray]  # of different chains, row by row


def all_pairs(pools: Pools, log_odds: LogOdds) -> np.ndarray:
    """Shape (pools, pools), with infinity on the diagonal."""
    table = np.array([log_odds(pools.take([row]), pools) for row in range(len(pools.seconds))])
    np.fill_diagonal(table, np.inf)
    return table


def _agglomerate(
    pools: Pools, log_odds: LogOdds, doubts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Changes `pools` and `doubts`."""
    table, owner = all_pairs(pools, log_odds), np.arange(len(doubts))
    while (least := table.min()) < 0:
        kept, gone = sorted(divmod(int(table.argmin()), len(table)))
        for field in pools:
            field[kept] += field[gone]
        owner[owner == gone], doubts[kept] = kept, max(least, doubts[kept], doubts[gone])
        others = np.setdiff1d(owner, kept)
        table[gone] = table[:, gone] = np.inf
        table[kept, others] = table[others, kept] = log_odds(pools.take([kept]), pools.take(others))
    return renumber(owner), doubts[np.unique(owner)]


def gather(
    pools: Pools, log_odds: LogOdds, doubts: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The two pools likeliest to share a chain merge, until all are likelier to differ.

    Gives each pool's source, in order of appearance, and each source's doubt: the highest
    log-odds among its mergers, and among the `doubts` that its pools came with.
    """
    waiting = np.full(len(pools.seconds), -np.inf) if doubts is None else doubts
    sources, doubts = np.zeros(0, int), np.zeros(0)
    for start in range(0, len(waiting), BATCH):
        fresh = waiting[start : start + BATCH]
        sources = np.append(sources, len(doubts) + np.arange(len(fresh)))
        so_far = pools.take(slice(len(sources))).merged(sources)
        owners, doubts = _agglomerate(so_far, log_odds, np.append(doubts, fresh))
        sources = owners[sources]
    return sources, doubts
