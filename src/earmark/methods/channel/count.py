"""Exactly as many clusters as the user asks for.

The count says what the tree could only doubt: whether sessions are the phones, or parts of them.
So both readings are tried, and the clusters that stand furthest apart win.
"""

from __future__ import annotations

import numpy as np
from scipy.cluster.hierarchy import cut_tree

from earmark.methods.channel.case import Case, leave_one_out, settle
from earmark.methods.channel.cuts import Posterior
from earmark.methods.channel.metric import means, nearest, ward
from earmark.methods.channel.tree import Tree
from earmark.methods.sampling import evenly

SURELY_WHOLE = 0.85  # nodes this likely to be one chain may teach what varies within a chain


def _by_ward(view: np.ndarray, count: int, anchors: np.ndarray) -> np.ndarray:
    rows = anchors if len(anchors) >= count else evenly(len(view), 2 * count)
    found = cut_tree(ward(view[rows]), count)[:, 0]
    clusters = nearest(view, means(view[rows], found))[0]
    clusters[rows] = found
    return clusters


def at_given_count(
    case: Case, anchors: np.ndarray, tree: Tree, found: Posterior, count: int
) -> np.ndarray:
    if count == 1:
        return np.zeros(len(case.sessions), int)
    teachers = [case.sessions, tree.cut(found.whole >= SURELY_WHOLE)[case.sessions]]
    candidates = []
    if count <= tree.leaves:
        # The least likely mergers are undone; of equals, the later.
        whole = np.ones(len(found.whole), bool)
        whole[len(whole) - 1 - np.argsort(found.whole[::-1], kind="stable")[: count - 1]] = False
        candidates.append(case.settle(tree.cut(whole)[case.sessions]))
    for teacher in teachers:
        candidates.append(
            settle(case.source_view, _by_ward(case.source_view(teacher), count, anchors))
        )

    def margin(clusters: np.ndarray) -> float:
        fit = leave_one_out(case.source_view(clusters), clusters)
        return float(np.log((fit.other + 1e-6) / (fit.own + 1e-6)).mean())

    return max(candidates, key=margin)
