"""A case's recordings, clustered at several likely counts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from earmark.methods.channel.cepstra import EDGES, bands_held
from earmark.methods.channel.method import Corpus
from earmark.methods.channel.spectra import Measures

RUNGS = (0.1, 0.3, 0.5, 0.7, 0.9)  # quantiles of the number of phones
MOST_STRAYS, NARROWER = 4, 0.8  # recordings, and the share of the band that makes one a stray
STRAY = "narrowband, unlike nearly all the other recordings"
FINEST = 1.4  # times the last of those: a rung that parts even what is likely one phone


class Ladder(NamedTuple):
    """No label has a part in it. All but `stand_in` is about the distinct, usable recordings."""

    stand_in: np.ndarray  # each recording's row here, or -1
    clusters: np.ndarray  # (rows,), at the method's own count
    links: np.ndarray  # (clusters, clusters): the chance of one phone; 0 on the diagonal
    unity: np.ndarray  # (clusters,): the chance that each holds one phone only
    rungs: np.ndarray  # (rungs, rows): the clusters at each count, finest last


def is_stray(measures: Measures) -> np.ndarray:
    """The few narrowband recordings of a wideband case. A case is weighed on the band that all its
    recordings share, so these are left out, where more of them would narrow it."""
    tops = EDGES[bands_held(measures)]
    return tops < NARROWER * np.sort(tops)[min(MOST_STRAYS, len(tops) // 10)]


def climb(measures: Measures, anchors: int, seed: int, mixed: np.ndarray | None = None) -> Ladder:
    left_out = np.maximum(is_stray(measures), 0.0 if mixed is None else mixed)
    corpus = Corpus(measures, mixed=left_out)
    searches = corpus.search(anchors, seed)
    if not searches:
        none = np.zeros(0, int)
        return Ladder(np.full(len(corpus.stand_in), -1), none, np.zeros((0, 0)), none, none[None])
    own = corpus.place(searches, None, 0, seed)
    clusters = own.nearest[corpus.rows]
    links = np.zeros((clusters.max() + 1,) * 2)
    for a, b, chance in own.links:
        links[a, b] = links[b, a] = chance
    counts, chances = np.array(own.count_chances).T
    likely = counts[np.searchsorted(np.cumsum(chances), RUNGS)]
    wanted = np.ceil([*likely, FINEST * likely[-1]]).astype(int).tolist()
    found = {n: corpus.place(searches, n, 0, seed).nearest[corpus.rows] for n in set(wanted)}
    unity = np.pad(own.unity, (0, len(links) - len(own.unity)), constant_values=1)
    return Ladder(corpus.stand_in, clusters, links, unity, np.array([found[n] for n in wanted]))
