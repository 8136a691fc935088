"""The clusterers as scikit-learn estimators, for arrays that are already in memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from earmark.arguments import Recordings, Seed, check_count, rows_of, samples_of, seed_of
from earmark.config.model import Channel
from earmark.errors import EarmarkError, too_few
from earmark.methods.channel.method import Corpus
from earmark.methods.channel.scorer import KnownPhones
from earmark.methods.channel.spectra import Measures, measure, stack
from earmark.methods.clustering.kernels import Kernel
from earmark.methods.clustering.kmeans import kmeans
from earmark.methods.clustering.spectral import Embedding, join_embeddings
from earmark.methods.speakers import voiceprint
from earmark.methods.speakers.grouping import group_voiceprints
from earmark.methods.voices.hierarchy import cut, estimate_count, link
from earmark.methods.voices.series import as_series, canonical_order, common_steps, fingerprint
from earmark.methods.voices.space import VOICEPRINT, Space

T = TypeVar("T")
_CHANNEL = Channel.model_validate({})


def _samples(recordings: Recordings) -> list[np.ndarray]:
    checked = as_series(map(samples_of, rows_of(recordings)))
    if not checked or checked[0].shape[1] > 1:
        raise EarmarkError("Expected one or more recordings, each a vector of samples at 16 kHz.")
    return [samples[:, 0].astype(np.float32) for samples in checked]


def _each(function: Callable[[np.ndarray], T], recordings: Recordings) -> list[T]:
    with threadpool_limits(1):  # one recording's products are too small to share out
        return list(map(function, _samples(recordings)))


def _measures(recordings: Recordings) -> Measures:
    return stack(_each(measure, recordings))


class ChannelClusterer(ClusterMixin, BaseEstimator):
    """The `channel` method, on audio files, or mono samples at 16 kHz from -1 to 1.

    After `fit`: `labels_` (from 0; -1 is unassigned), `confidence_` and `n_clusters_`.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        min_confidence: float = _CHANNEL.min_confidence,
        random_state: Seed = 0,
    ) -> None:
        self.n_clusters, self.min_confidence, self.random_state = (
            n_clusters,
            min_confidence,
            random_state,
        )

    def fit(self, X: Recordings, y: Any = None) -> Self:
        check_count("n_clusters", self.n_clusters)
        measures, seed = _measures(X), seed_of(self.random_state)
        corpus = Corpus(measures)
        searches = corpus.search(_CHANNEL.anchors, seed)
        placed = corpus.place(searches, self.n_clusters, self.min_confidence, seed)
        self.labels_, self.confidence_ = placed.clusters, placed.confidence
        self.n_clusters_ = int(self.labels_.max()) + 1
        self.phones_ = KnownPhones.learn(measures.take(corpus.rows), self.labels_[corpus.rows])
        return self

    def predict(self, X: Recordings) -> np.ndarray:
        """The cluster of each new recording, or -1 for none of them."""
        check_is_fitted(self)
        return self.phones_.assign(_measures(X))[0]


class HybridClusterer(ClusterMixin, BaseEstimator):
    """The phone paper's spectral clustering of feature vectors.

    `widths` divides the columns into features for Fusion-3; `kernel` is `cosine`, `gaussian`, or
    a list with one of them for each feature.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        kernel: str | Sequence[str] = "gaussian",
        widths: Sequence[int] | None = None,
        neighbours: int = 5,
        random_state: Seed = 0,
    ) -> None:
        self.n_clusters, self.kernel, self.widths = n_clusters, kernel, widths
        self.neighbours, self.random_state = neighbours, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        check_count("n_clusters", self.n_clusters, optional=False)
        check_count("neighbours", self.neighbours, optional=False)
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        widths = self.widths or [X.shape[1]]
        kinds = [self.kernel] * len(widths) if isinstance(self.kernel, str) else self.kernel
        if (
            sum(widths) != X.shape[1]
            or len(kinds) != len(widths)
            or set(kinds) - {"cosine", "gaussian"}
        ):
            raise EarmarkError(
                "`widths` must add up to the columns, each with a cosine or gaussian kernel."
            )
        if self.n_clusters > len(X):
            raise too_few(len(X), self.n_clusters)
        views = zip(np.split(X, np.cumsum(widths)[:-1], axis=1), kinds, strict=True)
        kernels = [Kernel(view.copy(), kind, self.neighbours) for view, kind in views]
        self.embedding_ = join_embeddings(
            [Embedding([one], self.n_clusters).anchors for one in kernels]
        )
        self.labels_ = kmeans(self.embedding_, self.n_clusters, 10, seed_of(self.random_state))
        return self


class VoiceClusterer(ClusterMixin, BaseEstimator):
    """The voice hierarchy, on series of shape (steps,) or (steps, channels).

    The parameters are those of the config's `voices`. After `fit`: `labels_` and `n_clusters_`.
    With `distance="voiceprint"` it takes recordings as `ChannelClusterer` does, gives the label -1
    to what is not speech, and also sets `confidence_`.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        distance: str = "dtw",
        linkage: str = "ward",
        band: int | None = None,
        z_normalise: bool = False,
        per_step: bool = True,
    ) -> None:
        self.n_clusters, self.distance, self.linkage = n_clusters, distance, linkage
        self.band, self.z_normalise, self.per_step = band, z_normalise, per_step

    def fit(self, X: Any, y: Any = None) -> Self:
        check_count("n_clusters", self.n_clusters)
        if self.distance == VOICEPRINT:
            return self._fit_recordings(X)
        given = as_series(rows_of(X))
        order = canonical_order(given, [fingerprint(one) for one in given])
        space = Space(
            self.distance, self.band, self.z_normalise, self.per_step, common_steps(given)
        )
        distances = space.condensed([given[i] for i in order])
        tree = link(distances, self.linkage)
        self.n_clusters_ = self.n_clusters or estimate_count(distances, tree)[0]
        self.labels_ = cut(tree, self.n_clusters_)[np.argsort(order)]
        return self

    def _fit_recordings(self, X: Recordings) -> Self:
        found = voiceprint.stack(_each(voiceprint.take_voiceprint, X))
        order = np.argsort([fingerprint(vector) for vector in found.vectors])
        vectors, seconds, _ = found.take(order)
        groups, confidence, _ = group_voiceprints(vectors, seconds, self.n_clusters)
        self.labels_, self.confidence_ = groups[np.argsort(order)], confidence[np.argsort(order)]
        self.n_clusters_ = int(groups.max()) + 1
        return self
