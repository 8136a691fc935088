"""How sure an answer is: of each pair of clusters, and of each recording.

The tree's own probabilities are too sure on a corpus unlike those it was fitted on. So they are
only evidence here, for regressions that were fitted on corpora which the tree had not seen.
"""

from __future__ import annotations

from functools import reduce

import numpy as np
from scipy.special import logit

from earmark.methods.channel.case import Case, leave_one_out
from earmark.methods.channel.cuts import SAMPLES, Posterior, chances_right
from earmark.methods.channel.evidence import Pairs, floor_shape
from earmark.methods.channel.metric import means, residuals
from earmark.methods.channel.weights import Evidence, Odds

WIDEST_MARGIN = 4  # a rival at this many times the own squared distance is no rival
LEAST_SPREAD = 0.02  # of floors within a cluster, where that between chains is 1


def _sampled_odds(shares: np.ndarray) -> np.ndarray:
    """Log-odds of a share of the samples, by Laplace's rule."""
    return logit((shares * SAMPLES + 1) / (SAMPLES + 2))


def link_evidence(
    case: Case, anchors: np.ndarray, clusters: np.ndarray, found: Posterior, merger: Odds
) -> Evidence:
    """That two clusters share a phone. Each value has shape (clusters, clusters)."""
    typical = np.array(found.samples)[:, case.mixture(clusters).argmax(axis=1)]
    together = reduce(np.add, (chains[:, None] == chains for chains in typical), np.zeros(1))
    # The odds were fitted on cases of at most a few thousand recordings.
    rows = np.union1d(anchors, np.unique(clusters, return_index=True)[1])
    return {
        "tree": _sampled_odds(together / len(typical)),
        "pair": np.arcsinh(merger(Pairs(case.take(rows))(clusters[rows]))),
        "clusters": np.log(clusters.max() + 1),
    }


def member_evidence(
    case: Case, clusters: np.ndarray, cohesion: np.ndarray, found: Posterior, links: np.ndarray
) -> Evidence:
    """That a recording's cluster is its phone's. Each value has shape (recordings,)."""
    cells, owner = case.cells(clusters)
    sizes, sessions = np.bincount(clusters), case.sessions[np.unique(cells, return_index=True)[1]]
    right = chances_right(owner, np.bincount(cells), [cut[sessions] for cut in found.samples])
    views = {"chain": case.chain_view(clusters), "session": case.session_view.astype(np.float32)}
    fits = {name: leave_one_out(view, clusters) for name, view in views.items()}
    own = fits["chain"].own + 1
    strays = (residuals(floor_shape(case), clusters) ** 2).sum(axis=1)
    margins = {
        f"{name} margin": np.log(np.minimum(fit.other / (fit.own + 1e-6), WIDEST_MARGIN) + 0.1)
        for name, fit in fits.items()
    }
    # No cut parts a session, so the odds against its last join add to the tree's, the less the
    # more sessions the cluster has.
    against_tree = -_sampled_odds(means(right[cells], clusters))[clusters]
    against_session = -cohesion[case.sessions] - np.log(np.bincount(owner))[clusters]
    return {
        "tree": -np.logaddexp(against_tree, against_session),
        **margins,
        "usual margin": means(margins["session margin"], clusters)[clusters],
        "fewness": 1 / sizes[clusters],
        "misfit": np.log(np.maximum(own / np.median(own), 1)),
        "links": _sampled_odds(links.max(axis=1))[clusters],
        "floor spread": np.log(means(strays, clusters) + LEAST_SPREAD)[clusters],
    }
