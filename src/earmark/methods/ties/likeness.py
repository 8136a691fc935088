"""What tells whether two groups of a case's recordings were made on one phone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from earmark.methods.channel.case import Case
from earmark.methods.channel.cepstra import EDGES, VOICE_BANDS, bands_held, cepstra
from earmark.methods.channel.metric import distances, means, renumber, residuals, wiener_axes
from earmark.methods.channel.spectra import Measures
from earmark.methods.channel.weights import Evidence, shipped
from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.ties.ladder import Ladder

LEAST_CHANCE = 0.01  # of a link that the method does not list
LEAST_GAP = 0.01  # keeps the logarithm of a squared gap finite
CLEAR_DB, NOISY_DB = 30, 15  # of the speech over the pauses


def _shapes(spectra: np.ndarray, bands: int) -> np.ndarray:
    """In bands, less the gain, and scaled so that a distance is a root mean square in dB."""
    pooled = (np.add.reduceat(spectra, EDGES[:-1], axis=1) / np.diff(EDGES))[:, :bands]
    shapes = pooled[:, VOICE_BANDS.start :]
    return (shapes - shapes.mean(axis=1, keepdims=True)) / np.sqrt(shapes.shape[1])


class Groups(NamedTuple):
    """Some of a ladder's `rows`, and the group of each: from 0, with none empty."""

    rows: np.ndarray
    codes: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes)

    def means(self, values: np.ndarray) -> np.ndarray:
        return means(values[self.rows], self.codes)

    def shares(self, clusters: np.ndarray) -> np.ndarray:
        """Of each group in each cluster, shape (groups, clusters)."""
        table = np.zeros((len(self.sizes), clusters.max() + 1))
        np.add.at(table, (self.codes, clusters[self.rows]), 1)
        return table / self.sizes[:, None]


class Likeness:
    """Weighs groups of one case's recordings against each other. No label has a part in it."""

    def __init__(self, measures: Measures, ladder: Ladder) -> None:
        rows, first = np.unique(ladder.stand_in, return_index=True)
        kept = measures.take(first[rows >= 0])
        self.ladder, self.seconds = ladder, kept.seconds.astype(float)
        self._bands = bands = int(bands_held(kept).min())
        self.lost_band = 1 - EDGES[bands] / EDGES[-1]
        self._vectors, self._pitch = cepstra(kept, bands), kept.pitch
        self._priors = priors = shipped().priors.on(bands)
        pauses, speech = kept.spectra.swapaxes(0, 1)
        self.pauses, self.speech = _shapes(pauses, bands), _shapes(speech, bands)
        clearance = (speech - pauses)[:, EDGES[VOICE_BANDS]].mean(axis=1)
        self.noisiness = ((CLEAR_DB - clearance) / (CLEAR_DB - NOISY_DB)).clip(0, 1.5)
        self.views = {
            "prior": (self._vectors - priors.mean)
            @ wiener_axes(priors.chain, priors.session + priors.clip),
            "case": self.view(ladder.clusters),
        }

    def view(self, clusters: np.ndarray) -> np.ndarray:
        """The rows as points, in axes where `clusters` are round and of a radius near 1."""
        clusters = renumber(clusters)
        case = Case(self._vectors, self._pitch, clusters, self._bands, self._priors)
        points = case.chain_view(clusters).astype(float)
        return points / np.sqrt(np.median((residuals(points, clusters) ** 2).sum(axis=1)) + 1)

    def gaps(self, one: Groups, other: Groups) -> tuple[np.ndarray, np.ndarray]:
        """In dB, between the groups' mean spectra of speech, and of pauses."""
        speech, pauses = (
            np.sqrt(distances(one.means(x), other.means(x))) for x in (self.speech, self.pauses)
        )
        return speech, pauses

    def __call__(self, one: Groups, other: Groups) -> Evidence:
        """That two groups share a phone. Each value has shape (groups of one, of the other)."""
        clusters, links, unity, rungs = self.ladder[1:]
        first, second = one.shares(clusters), other.shares(clusters)
        together = first @ second.T
        on_rungs = [one.shares(rung) @ other.shares(rung).T for rung in rungs]
        link = first @ links @ second.T / np.maximum(1 - together, LEAST_CHANCE)
        case = [groups.means(self.views["case"]) for groups in (one, other)]
        speech, pauses = (np.log(gap**2 + LEAST_GAP) for gap in self.gaps(one, other))
        # In noise, the pauses show the place and not the phone.
        noise = np.maximum.outer(one.means(self.noisiness), other.means(self.noisiness))
        return {
            "together": together,
            "together in one phone": (first * unity) @ second.T,
            "link": (1 - together) * logit(link.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)),
            "likely counts": np.mean(on_rungs[:-1], axis=0),
            "finest": on_rungs[-1],
            **{
                f"{name} cosine": unit_rows(one.means(view)) @ unit_rows(other.means(view)).T
                for name, view in self.views.items()
            },
            "case gap": np.log(distances(*case) + LEAST_GAP),
            "speech gap": speech,
            "pause gap": pauses,
            "noise": noise,
            "lost band": np.full_like(noise, self.lost_band),
            "pause gap in noise": pauses * noise,
        }
