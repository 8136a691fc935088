"""Group recordings by voice: the hierarchy, the count, and each recording's confidence."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from earmark.errors import EarmarkError
from earmark.limits import FEW_VOICES
from earmark.methods.clustering.metrics import by_size
from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.speakers import tree as trees
from earmark.methods.speakers.odds import SUREST, Evidence, chance, log_odds
from earmark.methods.speakers.sets import add_up
from earmark.methods.speakers.space import BLOCK, adapt
from earmark.methods.voices.hierarchy import cut

ANCHORS = 3000  # recordings that the hierarchy is built on; the others join their nearest
CROWDED = 600  # anchors, from which a voice can have more of them than the odds were fitted on
SPARSE_SIZE = 13  # smaller groups than this form even where each voice has few recordings
ANCHORS_EACH = 4  # for each group, at least
TEMPER = 2.0  # the mergers of one voice are not independent evidence
SUREST_MERGER = 6.0  # log-odds
FULL_SECONDS = 10  # more speech than this adds no confidence


class Hierarchy(NamedTuple):
    """Of the recordings that hold speech."""

    tree: np.ndarray  # of the anchors, in SciPy's form
    odds: np.ndarray  # for each merger, the log-odds that it joins one voice
    anchors: np.ndarray  # their rows
    stand_ins: np.ndarray  # each recording's place among the anchors
    points: np.ndarray  # each recording in the case's space
    plain: np.ndarray  # and in the embedding's own

    def with_odds(self, odds: np.ndarray) -> Hierarchy:
        return self._replace(odds=odds.clip(-SUREST_MERGER, SUREST_MERGER))

    def count_chances(self) -> np.ndarray:
        """The posterior of 1, 2, ... voices: each count takes all mergers but the last ones."""
        return softmax(np.append(0, self.odds.cumsum())[::-1] / TEMPER)

    def likeliest_count(self) -> int:
        return 1 + int(self.count_chances().argmax())

    def whole_tree(self) -> np.ndarray:
        return trees.graft(self.tree, self.anchors, self.stand_ins)


class Grouping(NamedTuple):
    groups: np.ndarray  # from 0, largest first; -1 where there is no speech
    confidence: np.ndarray  # the chance that a recording's group is its speaker's
    fit: np.ndarray  # the silhouette, by mean cosine distances


def _spread(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the rows, from the first to the last."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int)]


def survey(vectors: np.ndarray, is_own: bool, most: int = ANCHORS) -> tuple[Hierarchy, Evidence]:
    """The hierarchy, as yet without odds, and the evidence on its mergers. Copies count once."""
    keys = [hash(vector.tobytes()) for vector in vectors]
    _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    distinct = np.sort(first) if len(first) > 1 else np.arange(min(len(vectors), 2))
    anchors = _spread(distinct, most)
    points = adapt(vectors[anchors], is_own).project(vectors)
    plain = trees.plain_vectors(vectors, is_own)
    tree, affinity = trees.link_points(points[anchors], plain[anchors])
    stand_ins, others = np.zeros(len(vectors), int), np.setdiff1d(distinct, anchors)
    stand_ins[others] = trees.attach(points[others], points[anchors], affinity)
    stand_ins[anchors] = np.arange(len(anchors))
    stand_ins = stand_ins[first[copy_of]]
    evidence = trees.merger_evidence(tree, points[anchors], plain[anchors], is_own)
    return Hierarchy(tree, np.zeros(0), anchors, stand_ins, points, plain), evidence


def _weighed(vectors: np.ndarray, is_own: bool, most: int) -> Hierarchy:
    hierarchy, evidence = survey(vectors, is_own, most)
    return hierarchy.with_odds(log_odds("merger", evidence))


def _group_size(hierarchy: Hierarchy) -> float:
    """The mean number of anchors in a group, at the likeliest count."""
    return len(hierarchy.anchors) / hierarchy.likeliest_count()


def build_hierarchy(
    vectors: np.ndarray, is_own: bool = False, groups: int = FEW_VOICES
) -> Hierarchy:
    """`vectors` are Earmark's voiceprints or, if `is_own`, any embedding. There will be enough
    anchors for so many `groups`.

    Where a voice has very many recordings, a recording's nearest neighbours also share its words,
    and the voice falls into small groups. True voices have fewer recordings in a smaller sample. So
    the anchors are halved again and again, and the fewest are taken whose groups have not shrunk.
    """
    if len(vectors) < 2:
        raise EarmarkError(
            f"Grouping voices needs two recordings of speech, but there are {len(vectors)}."
        )
    whole = _weighed(vectors, is_own, ANCHORS)
    most = enough = len(whole.anchors)
    size = max(_group_size(whole), SPARSE_SIZE)
    while len(whole.anchors) >= CROWDED and (most := most // 2) >= ANCHORS_EACH * groups:
        fewer = vectors[_spread(whole.anchors, most)]
        enough = most if _group_size(_weighed(fewer, is_own, most)) >= size else enough
    return whole if enough == len(whole.anchors) else _weighed(vectors, is_own, enough)


def _own_and_rival(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each unit vector's mean cosine with the rest of its group, and with the nearest other
    group: shape (2, recordings). One that is alone has the latter for both."""
    sizes, totals, _ = add_up(points, groups)
    found = np.zeros((2, len(points)))
    for start in range(0, len(points), BLOCK):
        block, own = points[start : start + BLOCK], groups[start : start + BLOCK]
        means, at = block @ (totals.T / sizes), (np.arange(len(own)), own)
        inside = (means[at] * sizes[own] - np.vecdot(block, block)) / np.maximum(sizes[own] - 1, 1)
        means[at] = -1
        rival = means.max(axis=1)
        found[:, start : start + BLOCK] = np.where(sizes[own] > 1, inside, rival), rival
    return found


def _silhouette(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    own, rival = _own_and_rival(points, groups)
    return (own - rival) / np.maximum(1 - np.minimum(own, rival), 1e-6)


def _unity_and_kinship(hierarchy: Hierarchy, count: int) -> np.ndarray:
    """For each anchor: the lowest odds among the mergers that formed most of its group, and the
    odds of the one that would next join its group to another. Shape (2, anchors)."""
    total, pairs = len(hierarchy.anchors), hierarchy.tree[:, :2].astype(int)
    sizes = np.append(np.ones(total), hierarchy.tree[:, 3])
    found = np.tile([[SUREST_MERGER], [-SUREST_MERGER]], 2 * total - 1)
    for merger in reversed(range(total - 1)):
        branches, odds = pairs[merger], hierarchy.odds[merger]
        found[:, branches] = found[:, total + merger, None]
        if merger >= total - count:
            found[1, branches] = odds
        else:  # were it wrong, the smaller branch would be misplaced
            smaller = branches[sizes[branches] <= 1.5 * sizes[branches].min()]
            found[0, smaller] = np.minimum(found[0, smaller], odds)
    return found[:, :total]


def placement_evidence(
    hierarchy: Hierarchy, groups: np.ndarray, seconds: np.ndarray, is_own: bool
) -> Evidence:
    """How well each recording, its group and the whole case are set apart."""
    count, sizes = groups.max() + 1, np.bincount(groups)
    centred = unit_rows(hierarchy.plain - hierarchy.plain.mean(axis=0))
    columns = []
    for points in (hierarchy.points, centred):
        fit = np.tanh(3 * _silhouette(points, groups))
        columns += [fit, (np.bincount(groups, fit) / sizes)[groups], np.full(len(fit), fit.mean())]
    unity, kinship = _unity_and_kinship(hierarchy, count)[:, hierarchy.stand_ins]
    columns += [np.logaddexp(0, -unity), np.logaddexp(0, kinship), unity, kinship]
    columns += [1 / sizes[groups], np.full(len(groups), 1 / count)]
    columns += [np.abs(np.log(sizes / np.median(sizes)))[groups]]
    if is_own:
        return Evidence(np.column_stack(columns), None)
    own, rival = _own_and_rival(hierarchy.plain, groups)
    absolute = [own, rival, np.log(np.minimum(seconds, FULL_SECONDS))]
    return Evidence(np.column_stack(columns), np.column_stack(absolute))


def divide(hierarchy: Hierarchy, count: int | None) -> np.ndarray:
    """Each recording's group, at the given count or the likeliest."""
    count = count or hierarchy.likeliest_count()
    return by_size(cut(hierarchy.tree, count)[hierarchy.stand_ins])


def cut_hierarchy(
    hierarchy: Hierarchy, seconds: np.ndarray, count: int | None = None, is_own: bool = False
) -> Grouping:
    """`seconds` of speech are for all recordings, also those that have none."""
    groups, spoken = divide(hierarchy, count), seconds > 0
    found = Grouping(np.full(len(seconds), -1), np.zeros(len(seconds)), np.zeros(len(seconds)))
    found.groups[spoken] = groups
    if groups.any():
        evidence = placement_evidence(hierarchy, groups, seconds[spoken], is_own)
        odds = log_odds("count given" if count else "count estimated", evidence)
        found.confidence[spoken], found.fit[spoken] = (
            chance(odds),
            _silhouette(hierarchy.points, groups),
        )
    else:  # among r voices of one size, one recording in r would be right
        chances = hierarchy.count_chances()
        found.confidence[spoken] = min(chances @ (1 / np.arange(1, len(chances) + 1)), SUREST)
    return found


def group_voiceprints(
    vectors: np.ndarray, seconds: np.ndarray, count: int | None = None
) -> Grouping:
    """Earmark's voiceprints, with or without speech, to groups."""
    hierarchy = build_hierarchy(vectors[seconds > 0], False, max(count or 0, FEW_VOICES))
    return cut_hierarchy(hierarchy, seconds, count)
