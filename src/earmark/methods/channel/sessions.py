"""Sessions: recordings that share a chain, a voice and a place, and so differ only as clips do."""

from __future__ import annotations

import numpy as np
from scipy.cluster.hierarchy import fcluster

from earmark.methods.channel.metric import means, nearest, residuals, tapered, ward, wiener_axes
from earmark.methods.channel.weights import Priors

PRIOR_CLIPS = 100  # the prior clip covariance counts for this many of the case's own
CASE_TAPER = 0.7
NEIGHBOURS = 4  # the mean size of the groups that first show how clips vary
CUT = 1.7  # times the height at which Ward's method joins near neighbours; errs toward too many
ODD_SHARE = 4  # one anchor in this many is chosen for fitting no session of the others


def clip_covariance(vectors: np.ndarray, sessions: np.ndarray, priors: Priors) -> np.ndarray:
    """The posterior mean under an inverse-Wishart prior."""
    within = residuals(vectors, sessions)
    scatter = tapered(within.T @ within, priors.orders, CASE_TAPER)
    return (scatter + PRIOR_CLIPS * priors.clip) / (len(vectors) - sessions.max() - 1 + PRIOR_CLIPS)


def session_view(vectors: np.ndarray, clip: np.ndarray, priors: Priors) -> np.ndarray:
    """Whitened by the clip covariance and length-normalised, which tames odd clips."""
    view = (vectors - vectors.mean(axis=0)) @ wiener_axes(priors.chain + priors.session, clip)
    return view / (np.linalg.norm(view, axis=1, keepdims=True) + 1e-12)


def find_sessions(vectors: np.ndarray, priors: Priors) -> np.ndarray:
    """Of two or more recordings, by Ward's method, once it has shown how their clips vary."""
    tree = ward(session_view(vectors, priors.clip, priors))
    neighbours = fcluster(tree, max(len(vectors) // NEIGHBOURS, 1), "maxclust") - 1
    tree = ward(session_view(vectors, clip_covariance(vectors, neighbours, priors), priors))
    return fcluster(tree, CUT * np.median(tree[: len(vectors) // 2, 2]), "distance") - 1


def anchored_sessions(
    vectors: np.ndarray, priors: Priors, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """At most `most` rows on which the sessions are found, and every recording's session."""
    if len(vectors) <= most:
        return np.arange(len(vectors)), find_sessions(vectors, priors)

    def extend(anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = find_sessions(vectors[anchors], priors)
        clip = clip_covariance(vectors[anchors], found, priors)
        view = session_view(vectors, clip, priors).astype(np.float32)
        sessions, misfits = nearest(view, means(view[anchors], found))
        sessions[anchors], misfits[anchors] = found, 0
        return sessions, misfits

    # A sample misses rare phones, whose recordings then fit worst.
    sample = rng.permutation(len(vectors))[: most - most // ODD_SHARE]
    anchors = np.union1d(sample, np.argsort(-extend(sample)[1])[: most // ODD_SHARE])
    return anchors, extend(anchors)[0]
