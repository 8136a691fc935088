"""Place new recordings among known voices, or call them strangers."""

from __future__ import annotations

import numpy as np

from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.speakers.grouping import ANCHORS, FULL_SECONDS
from earmark.methods.speakers.odds import Evidence, chance, log_odds
from earmark.methods.speakers.sets import add_up
from earmark.methods.speakers.space import BLOCK, fuse
from earmark.methods.speakers.tree import plain_vectors

LEAST_CHANCE = 0.6  # to name a stranger is worse than to leave a known voice unnamed
RIDGE = 0.25  # of the regression of the classes on unit vectors
PRIOR_TRIALS = 3  # how many recordings the scores of all voices count for, beside a voice's own


class KnownVoices:
    """Scores a recording for each voice twice: by its distance to the voice's mean, and by a
    ridge regression, which learns what tells these voices apart. Each is judged by how the known
    recordings score when they are left out in turn."""

    def __init__(self, vectors: np.ndarray, voices: np.ndarray, is_own: bool = False) -> None:
        """`voices` numbers each vector's voice from 0."""
        order = np.argsort(voices, kind="stable")
        turns = np.arange(len(order)) - np.searchsorted(voices[order], voices[order])
        rows = order[np.argsort(turns, kind="stable")[: max(ANCHORS, voices.max() + 1)]]
        vectors, voices, self.is_own = vectors[rows], voices[rows], is_own
        count = voices.max() + 1
        # The mean of a few voices is mostly those voices, and not what all recordings share.
        self.centre = vectors.mean(axis=0, dtype=np.float32) * np.float32(1 - 1 / count**2)
        fused, member = fuse(vectors, self.centre, is_own), np.eye(count, dtype=np.float32)[voices]
        inverse = np.linalg.inv(fused @ fused.T + np.float32(RIDGE) * np.eye(len(fused), dtype="f"))
        dual = inverse @ member
        self.weights = fused.T @ dual
        plain = self._plain(vectors)
        self.sizes, totals, _ = add_up(plain, voices)
        self.means = unit_rows(totals)
        left_out = [
            1 - dual[np.arange(len(voices)), voices] / inverse.diagonal(),
            np.vecdot(plain, unit_rows(totals[voices] - plain)),
        ]
        self.usual, self.spread = _usual_scores(np.array(left_out), voices, self.sizes)

    def _plain(self, vectors: np.ndarray) -> np.ndarray:
        return fuse(vectors, self.centre, True) if self.is_own else plain_vectors(vectors, False)

    def evidence(self, vectors: np.ndarray, seconds: np.ndarray) -> tuple[np.ndarray, Evidence]:
        """Each recording's likeliest voice, and the evidence that it is that one."""
        ridge = fuse(vectors, self.centre, self.is_own) @ self.weights
        scores = np.array([ridge, self._plain(vectors) @ self.means.T])
        best = scores.sum(axis=0).argmax(axis=1)
        at = slice(None), np.arange(len(best)), best
        own = scores[at]
        scores[at] = 0
        rival, usual = scores.max(axis=2), self.usual[:, best]
        typical = ((own - usual) / self.spread[:, None]).clip(-8, 2)
        few = np.array([1 / self.sizes[best], np.full(len(best), 1 / len(self.sizes))])
        relative = np.vstack([typical, own[:1], usual[:1], own - rival, few, few * own[0]]).T
        absolute = [own[1], usual[1], *(few * own[1]), np.log(np.minimum(seconds, FULL_SECONDS))]
        return best, Evidence(relative, None if self.is_own else np.column_stack(absolute))

    def assign(self, vectors: np.ndarray, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each recording's likeliest voice, and the chance that it is that one, at even odds of a
        stranger beforehand. The chance is 0 where there is no speech."""
        best, chances = np.zeros(len(vectors), int), np.zeros(len(vectors))
        spoken = np.flatnonzero(seconds)
        for start in range(0, len(spoken), BLOCK):
            rows = spoken[start : start + BLOCK]
            best[rows], evidence = self.evidence(vectors[rows], seconds[rows])
            chances[rows] = chance(log_odds("known", evidence))
        return best, chances


def _usual_scores(
    scores: np.ndarray, voices: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From left-out scores (kinds, recordings): their mean for each voice (kinds, voices), and
    their deviation (kinds,). A voice's only recording has no such score."""
    has_score = sizes[voices] > 1
    scores, voices = scores[:, has_score], voices[has_score]
    overall = (scores.sum(axis=1) + 0.5) / (len(voices) + 1)
    sums = np.array([np.bincount(voices, kind, len(sizes)) for kind in scores])
    usual = (sums + PRIOR_TRIALS * overall[:, None]) / (sizes * (sizes > 1) + PRIOR_TRIALS)
    squares = ((scores - usual[:, voices]) ** 2).sum(axis=1)
    return usual, np.sqrt((squares + 0.1**2) / (len(voices) + 1))
