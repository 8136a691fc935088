from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score
from sklearn.mixture import GaussianMixture
from sklearn.utils.estimator_checks import check_estimator

import earmark
from earmark.files.bundle import load, pack, save
from earmark.methods.clustering.kernels import Kernel
from earmark.methods.clustering.metrics import accuracy, nmi
from earmark.steps.kmeans import run_kmeans
from earmark.steps.spectral import embed_features
from earmark.steps.ubm import adapt_means, collect_statistics, train_ubm

PAIRS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30)
RNG = np.random.default_rng(0)
TRUTH = np.arange(45) % 3
ONE, OTHER = (
    RNG.normal(size=(3, width))[TRUTH] * 1.5 + RNG.normal(size=(45, width)) for width in (8, 4)
)


@given(PAIRS)
def test_metrics_match_scikit_learn_and_a_brute_force_matching(pairs):
    truth, found = np.array(pairs).T
    best = max((np.array(mapping)[found] == truth).mean() for mapping in permutations(range(4)))
    assert accuracy(truth, found) == pytest.approx(best)
    assert nmi(truth, found) == pytest.approx(
        normalized_mutual_info_score(truth, found, average_method="geometric"), abs=1e-7
    )


def test_unassigned_is_wrong():
    assert accuracy([0, 0, 1, 1], [0, 0, -1, -1]) == 0.5


def cosine(x):
    return np.maximum(1 - cdist(x - x.mean(axis=0), x - x.mean(axis=0), "cosine"), 0) * (
        1 - np.eye(len(x))
    )


def gaussian(x):
    gaps = cdist(x, x)
    scale = np.sort(gaps)[:, 1:6].mean(axis=1)
    return np.exp(-(gaps**2) / (2 * np.outer(scale, scale))) * (1 - np.eye(len(x)))


def direct_embedding(affinity):
    half = np.diag(affinity.sum(axis=1) ** -0.5)
    vectors = np.linalg.eigh(half @ affinity @ half)[1][:, -3:]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def embed(folder, name, views, kernels, anchors=1000):
    paths = [folder / f"{name}{i}.npz" for i in range(len(views))]
    for path, view in zip(paths, views, strict=True):
        save(path, {"keys": [f"{i:04d}" for i in range(len(view))], "vectors": view})
    save(folder / name, embed_features([[path] for path in paths], kernels, 5, anchors, 3))
    return folder / name


@pytest.mark.parametrize(
    ("views", "kernels", "affinity"),
    [
        ([ONE], ["cosine"], cosine(ONE)),
        ([OTHER], ["gaussian"], gaussian(OTHER)),
        ([ONE, OTHER], ["cosine"], cosine(np.hstack([ONE, OTHER]))),
        ([ONE, OTHER], ["cosine", "gaussian"], (cosine(ONE) + gaussian(OTHER)) / 2),
    ],
    ids=["cosine", "gaussian", "fusion1", "fusion2"],
)
def test_embedding_equals_a_direct_calculation(tmp_path, views, kernels, affinity):
    found, expected = (
        load(embed(tmp_path, "e", views, kernels))["points"],
        direct_embedding(affinity),
    )
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-4)


def test_fusion1_joins_the_adapted_means_in_their_own_units(tmp_path):
    rng, keys = np.random.default_rng(0), [f"{i:04d}" for i in range(45)]
    recordings = [(rng.normal(shift, 3, (60, 8)) * np.arange(1, 9)).astype("f4") for shift in ONE]
    frames, ubm, statistics, gs, dbf = (tmp_path / name for name in "abcde")
    save(frames, {"keys": keys, **pack(recordings)})
    model = train_ubm([frames], 9999, 0, 1, components=4, iterations=5, variance_floor=1e-3)
    save(ubm, model)
    save(statistics, collect_statistics(frames, ubm))
    save(gs, adapt_means(statistics, 16))
    save(dbf, {"keys": keys, "vectors": OTHER})
    found = embed_features([[gs], [dbf]], ["cosine"], 5, 1000, 3)["points"]

    oracle = GaussianMixture(4, covariance_type="diag")
    oracle.weights_ = model["weights"]
    oracle.means_ = model["means"] * model["scale"] + model["centre"]
    oracle.precisions_cholesky_ = 1 / (np.sqrt(model["variances"]) * model["scale"])
    means = [
        ((shares.T @ x + 16 * oracle.means_) / (shares.sum(axis=0)[:, None] + 16)).ravel()
        for x, shares in ((x, oracle.predict_proba(x)) for x in recordings)
    ]
    expected = direct_embedding(cosine(np.hstack([means, OTHER])))
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-3)


def test_fusion3_equals_a_direct_calculation(tmp_path):
    paths = [embed(tmp_path, "a", [ONE], ["cosine"]), embed(tmp_path, "b", [OTHER], ["gaussian"])]
    joined = np.hstack([direct_embedding(cosine(ONE)), direct_embedding(gaussian(OTHER))])
    expected = KMeans(3, n_init=30, random_state=1).fit_predict(joined)
    assert accuracy(expected, run_kmeans([paths], 10, 0)["clusters"][0]) == 1
    estimator = earmark.HybridClusterer(3, ["cosine", "gaussian"], [8, 4])
    assert accuracy(expected, estimator.fit_predict(np.hstack([ONE, OTHER]))) == 1


@pytest.mark.parametrize(
    ("kernel", "anchors"), [("cosine", 100), ("gaussian", 100), ("gaussian", 2000)]
)
def test_large_sets_by_nystrom_and_the_iterative_solver(tmp_path, kernel, anchors):
    truth = np.random.default_rng(1).integers(3, size=1800)
    vectors = (6 * np.eye(10)[truth] + np.random.default_rng(2).normal(size=(1800, 10))).astype(
        np.float32
    )
    assert (
        accuracy(
            truth,
            run_kmeans([[embed(tmp_path, "e", [vectors], [kernel], anchors)]], 5, 0)["clusters"][0],
        )
        > 0.995
    )


def test_identical_vectors_get_a_finite_affinity():
    affinity = Kernel(np.repeat(ONE[:4], 7, axis=0), "gaussian").among_anchors()
    assert np.isfinite(affinity).all() and affinity[0, 1] == 1 > affinity[0, 7] > 0


@pytest.mark.filterwarnings("ignore")
def test_hybrid_clusterer_follows_scikit_learn():
    results = check_estimator(earmark.HybridClusterer(3), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
