"""The whole method, from recordings' measures to clusters with a confidence."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.methods.channel.answer import Answer, Search, answer, search
from earmark.methods.channel.case import Case
from earmark.methods.channel.cepstra import BANDS, bands_held, cepstra
from earmark.methods.channel.copies import originals
from earmark.methods.channel.metric import distances, means, renumber
from earmark.methods.channel.spectra import MeasureTable
from earmark.methods.channel.weights import Weights, shipped

SHORTEST = 0.3  # seconds
FAINTEST = -66  # dB full scale
COARSE = 2.0**-10  # a quantisation step at or above this buries a phone's own floor
PARTNERS = 3  # that are listed for each cluster, and beyond those, all links above LIKELY
LIKELY = 0.1
THIN, OTHER_DEPTH = "too short or faint to place", "its bit depth is unlike the other recordings'"
SEVERAL = 0.9  # from this chance of holding two chains, a recording is given no cluster
TWO_CHAINS = "holds more than one recording chain: see `earmark timeline`"
PERHAPS_TWO = "may hold more than one recording chain: see `earmark timeline`"
NARROW = "narrowband: compared on the band that all recordings share"


class Found(NamedTuple):
    search: Search
    own: Answer  # at the count that the method finds


class Placement(NamedTuple):
    """Clusters count from 0, largest first. `nearest` is a recording's cluster even where
    `clusters` has -1, unassigned."""

    clusters: np.ndarray
    nearest: np.ndarray
    confidence: np.ndarray
    notes: list[str]  # why a recording was not compared in full
    links: list[tuple[int, int, float]]  # two clusters, and the chance that they share a phone
    unity: np.ndarray  # for each cluster, the chance that it holds one phone only
    count_chances: list[tuple[int, float]]


def is_thin(measures: MeasureTable) -> np.ndarray:
    """Too short or too faint to say anything."""
    return (measures.seconds < SHORTEST) | (measures.level < FAINTEST)


def is_coarse(measures: MeasureTable) -> np.ndarray:
    return measures.step >= COARSE


def usual_bands(measures: MeasureTable) -> int:
    """The widest band that at least half of the recordings hold."""
    held = np.sort(bands_held(measures))
    return int(held[len(held) // 2]) if len(held) else BANDS


def _with_narrowband(wide: Answer, shared: Answer, case: Case, is_wide: np.ndarray) -> Answer:
    """A narrowband recording follows the wideband ones that it sits with on the shared band, which
    `case` is on. Where those are of several clusters, it takes the nearest, with the less trust."""
    table = np.zeros((len(shared.unity), len(wide.unity)))
    np.add.at(table, (shared.clusters[is_wide], wide.clusters), 1)
    own = np.flatnonzero(~table.any(axis=1))
    clusters = len(wide.unity) + shared.clusters
    clusters[is_wide] = wide.clusters
    view = case.chain_view(renumber(clusters))
    company = table[shared.clusters]
    gaps = np.where(company, distances(view, means(view[is_wide], wide.clusters)), np.inf)
    clusters, is_alone = gaps.argmin(axis=1), np.isin(shared.clusters, own)
    trust = company[np.arange(len(clusters)), clusters] / np.maximum(company.sum(axis=1), 1)
    trust *= means(wide.confidence, wide.clusters)[clusters]
    confidence = shared.confidence * np.where(is_alone, 1, trust)
    clusters[is_alone] = len(wide.unity) + np.searchsorted(own, shared.clusters[is_alone])
    clusters[is_wide], confidence[is_wide] = wide.clusters, wide.confidence
    source = np.append(table.argmax(axis=0), own)
    links = shared.links[np.ix_(source, source)]
    links[: len(wide.unity), : len(wide.unity)] = wide.links
    unity = np.append(wide.unity, shared.unity[own])
    return Answer(clusters, confidence, links, unity, wide.counts + len(own))


def _likely_links(links: np.ndarray) -> list[tuple[int, int, float]]:
    rank = np.argsort(np.argsort(-links, axis=1, kind="stable"), axis=1)
    listed = (rank < PARTNERS) | (links > LIKELY)
    pairs = np.argwhere(np.triu(listed | listed.T, 1)).tolist()
    return sorted(((a, b, float(links[a, b])) for a, b in pairs), key=lambda link: -link[2])


class Corpus:
    """The recordings that count as evidence: not thin, of the usual bit depth, of one chain, and
    one of each set of copies.

    `rows` are those recordings; `stand_in` is every recording's place among them, or -1.
    `mixed` is each recording's chance of holding two chains, by which its confidence falls.
    """

    def __init__(
        self,
        measures: MeasureTable,
        weights: Weights | None = None,
        mixed: np.ndarray | None = None,
    ) -> None:
        self.mixed = mixed = np.zeros(len(measures.seconds)) if mixed is None else mixed
        self.weights = weights or shipped()
        thin, coarse = is_thin(measures), is_coarse(measures)
        odd = coarse != (2 * (coarse & ~thin).sum() > (~thin).sum())
        self.rows = sound = np.flatnonzero(~thin & ~odd & (mixed < SEVERAL))
        self.stand_in = np.full(len(thin), -1)
        if len(sound):
            first, self.stand_in[sound] = np.unique(
                originals(measures.take(sound)), return_inverse=True
            )
            self.rows = sound[first]
        self.kept = measures.take(self.rows)
        held, usual = bands_held(measures), usual_bands(self.kept)
        causes = [mixed >= SEVERAL, thin, odd, mixed > 0, held < usual]
        notes = [TWO_CHAINS, THIN, OTHER_DEPTH, PERHAPS_TWO, NARROW]
        self.notes = np.select(causes, notes, "").tolist()

        # All recordings on the band that they share, and most of them on their wider band too.
        held, self.parts = held[self.rows], []
        if len(held) > 1:
            self.parts.append((np.ones(len(held), bool), int(held.min())))
            if 1 < (held >= usual).sum() < len(held):
                self.parts.append((held >= usual, usual))

    def search(self, anchors: int, seed: int) -> list[Found]:
        """The slow half of the method, which the count does not change; one for each part."""

        def find(measures: MeasureTable, bands: int) -> Found:
            found = search(measures, bands, self.weights, anchors, seed)
            return Found(found, answer(measures, found, self.weights, None, seed))

        with threadpool_limits(1):
            return [find(self._part(rows), bands) for rows, bands in self.parts]

    def _part(self, rows: np.ndarray) -> MeasureTable:
        return self.kept if rows.all() else self.kept.take(rows)

    def _answer(self, searches: list[Found], count: int | None, seed: int) -> Answer:
        def at(part: int, count: int | None) -> Answer:
            measures, (found, own) = self._part(self.parts[part][0]), searches[part]
            return answer(measures, found, self.weights, count, seed, own)

        shared = at(0, count and min(count, len(self.rows)))
        if len(searches) == 1:
            return shared
        is_wide = self.parts[1][0]
        wide = at(1, count and len(np.unique(shared.clusters[is_wide])))
        case = searches[0].search.case(self.kept, self.weights.priors)
        return _with_narrowband(wide, shared, case, is_wide)

    def place(self, searches: list[Found], count: int | None, least: float, seed: int) -> Placement:
        """Recordings whose confidence is under `least` are left unassigned."""
        if not searches:
            nowhere, none = np.full(len(self.stand_in), -1), np.zeros(len(self.stand_in))
            return Placement(nowhere, nowhere, none, self.notes, [], np.zeros(0), [])
        with threadpool_limits(1):
            found = self._answer(searches, count, seed)
        found = found._replace(confidence=found.confidence * (1 - self.mixed[self.rows]))
        kept = (found.confidence >= least) & (found.confidence > 0)
        sizes = np.bincount(found.clusters, kept)
        order = np.argsort(-sizes, kind="stable")
        shown = order[sizes[order] > 0]
        nearest = np.append(np.argsort(order)[found.clusters], -1)[self.stand_in]
        kept, chance = (np.append(values, 0)[self.stand_in] for values in (kept, found.confidence))
        counts, times = np.unique(found.counts, return_counts=True)
        return Placement(
            np.where(kept, nearest, -1),
            nearest,
            chance,
            self.notes,
            _likely_links(found.links[np.ix_(shown, shown)]),
            found.unity[shown],
            list(zip(counts.tolist(), (times / times.sum()).tolist(), strict=True)),
        )

    def view(self, clusters: np.ndarray) -> np.ndarray:
        """The `rows` as points, in axes where their `clusters` are round."""
        bands, clusters = usual_bands(self.kept), renumber(clusters)
        priors = self.weights.priors.on(bands)
        case = Case(cepstra(self.kept, bands), self.kept.pitch, clusters, bands, priors)
        return case.chain_view(clusters)
