import numpy as np
import pytest
import scipy.linalg
from scipy.spatial.distance import pdist
from sklearn.mixture import GaussianMixture

from earmark.files.bundle import Shards, pack, save
from earmark.methods.models import gmm, ivector
from earmark.steps.ivector import extract_ivectors, train_variability


@pytest.fixture
def mixture():
    rng = np.random.default_rng(0)
    return gmm.Mixture(
        rng.dirichlet(np.full(6, 9)), rng.normal(size=(6, 5)), rng.uniform(0.5, 2, (6, 5))
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_one_em_step_matches_scikit_learn(mixture):
    frames = np.random.default_rng(1).normal(size=(20000, 5))
    start = {
        "weights_init": mixture.weights,
        "means_init": mixture.means,
        "precisions_init": 1 / mixture.variances,
    }
    oracle = GaussianMixture(6, covariance_type="diag", max_iter=1, reg_covar=0, **start).fit(
        frames
    )
    sums, likelihood = gmm.e_step(mixture, gmm.expand(frames), threads=2)
    found = gmm.m_step(sums, 1e-9)
    np.testing.assert_allclose(found.weights, oracle.weights_, atol=1e-5)
    np.testing.assert_allclose(found.means, oracle.means_, atol=1e-4)
    np.testing.assert_allclose(found.variances, oracle.covariances_, atol=1e-4)
    assert likelihood / len(frames) == pytest.approx(oracle.lower_bound_, abs=1e-4)


def test_supervector_is_the_map_shift(mixture):
    frames = np.random.default_rng(1).normal(size=(300, 5))
    density = np.exp(
        -0.5 * ((frames[:, None] - mixture.means) ** 2 / mixture.variances).sum(axis=2)
    )
    posterior = mixture.weights * density / np.sqrt(mixture.variances.prod(axis=1))
    posterior /= posterior.sum(axis=1, keepdims=True)
    adapted = (posterior.T @ frames + 16 * mixture.means) / (posterior.sum(axis=0)[:, None] + 16)
    expected = (adapted - mixture.means) * np.sqrt(mixture.weights[:, None] / mixture.variances)
    counts, offsets = gmm.statistics(mixture, [frames[:100], frames[100:]])
    found = gmm.supervectors(mixture.weights, counts[None], offsets[None], 16)
    np.testing.assert_allclose(found[0], expected.ravel(), atol=1e-4)


def test_total_variability_recovers_a_planted_subspace_and_its_likelihood_rises():
    rng = np.random.default_rng(0)
    planted, hidden = rng.normal(0, 0.5, (8, 5, 3)), rng.normal(size=(600, 3))
    counts = rng.uniform(5, 30, (600, 8)).astype(np.float32)
    shifts = np.einsum("cfr,nr->ncf", planted, hidden)
    offsets = (
        counts[..., None] * shifts + np.sqrt(counts)[..., None] * rng.normal(size=shifts.shape)
    ).astype(np.float32)
    matrix, likelihoods = 0.02 * rng.normal(size=planted.shape), []
    for _ in range(6):
        matrix, likelihood = ivector.em_step(matrix, counts, offsets)
        likelihoods.append(likelihood)
    assert (np.diff(likelihoods) > -1).all() and likelihoods[-1] > 2 * likelihoods[0]
    assert scipy.linalg.subspace_angles(matrix.reshape(40, 3), planted.reshape(40, 3)).max() < 0.05
    residual = np.linalg.lstsq(ivector.ivectors(matrix, counts, offsets), hidden)[1]
    assert residual.max() / len(hidden) < 0.02


def test_ivectors_and_an_em_step_match_bob():
    """The expected values are those of bob.learn.em 3.3.1, with a UBM of unit variances."""
    counts = 2 + np.sin(np.arange(12.0)).reshape(4, 3)
    offsets = 3 * np.cos(np.arange(24.0) ** 2).reshape(4, 3, 2)
    matrix = np.sin(np.arange(12.0) ** 2).reshape(3, 2, 2)
    vectors = [[-0.11712, 1.1351], [-0.28182, -0.77798], [-0.52505, 0.48757], [0.66055, -0.83948]]
    np.testing.assert_allclose(ivector.ivectors(matrix, counts, offsets), vectors, atol=1e-4)
    theirs = np.array(
        [
            [-0.69483, 0.87275],
            [-0.93745, 0.46886],
            [-0.79999, -0.34813],
            [-0.51254, -0.85243],
            [0.02579, -1.14187],
            [-0.16593, 0.56488],
        ]
    )
    # bob has no minimum-divergence step, which multiplies by a triangular matrix.
    ours = ivector.em_step(matrix, counts, offsets)[0].reshape(6, 2)
    np.testing.assert_allclose(theirs @ np.tril(np.linalg.lstsq(theirs, ours)[0]), ours, atol=1e-4)


def test_weighted_ivectors_keep_the_distances_of_their_supervectors(tmp_path):
    rng, weights = np.random.default_rng(0), np.array([0.1, 0.2, 0.7])
    counts = np.tile(300 * weights, (40, 1)).astype(np.float32)
    shifts = (rng.normal(size=(40, 3)) * [3, 1, 0.3] @ rng.normal(size=(3, 12))).reshape(40, 3, 4)
    offsets = (counts[..., None] * shifts).astype(np.float32)
    keys, shard, model = [f"{n:02}" for n in range(40)], tmp_path / "shard", tmp_path / "model"
    save(shard, {"keys": keys, "weights": weights, "counts": counts, "offsets": offsets})
    found = {}
    for weighted in (True, False):
        save(model, train_variability([shard], 3, 8, 40, weighted, seed=0))
        found[weighted] = extract_ivectors(shard, model)["vectors"]
    supervectors = (shifts * np.sqrt(weights)[:, None]).reshape(40, -1)
    np.testing.assert_allclose(pdist(found[True]), pdist(supervectors), rtol=0.03)
    np.testing.assert_allclose(found[False].T @ found[False] / 40, np.eye(3), atol=0.05)


def test_autoencoder_learns_and_the_numpy_encoder_equals_it(monkeypatch):
    import torch

    from earmark.methods.frontend.context import stack_context
    from earmark.methods.models.autoencoder import train
    from earmark.methods.models.encoder import Encoder

    monkeypatch.setenv("SLURM_NTASKS", "4")
    rng = np.random.default_rng(0)
    frames = (rng.normal(size=(600, 2)) @ rng.normal(size=(2, 39))).astype(np.float32)
    data = stack_context(frames, np.arange(600), 31, 16)
    model = train(data, [500, 500], 39, 60, 64, 1e-3, "auto", 1, seed=0).cpu().eval()
    assert model.trainer.global_step == 60
    layers = model.encoder_layers()
    assert [weights.shape for weights, _ in layers] == [(624, 500), (500, 500), (500, 39)]
    with torch.no_grad():
        codes = model.encoder(torch.from_numpy(data))
        assert ((model.decoder(codes).numpy() - data) ** 2).mean() < 0.5 * data.var()
    found = np.concatenate(list(Encoder(layers, 31, 16).encode(frames, np.arange(600))))
    np.testing.assert_allclose(found, codes.numpy(), atol=1e-3)


def test_one_frame_from_each_recording_is_not_always_the_same_place(tmp_path):
    recordings = [np.arange(8.0)[:, None]] * 200
    save(tmp_path / "shard.npz", {"keys": [f"{n:03}" for n in range(200)], **pack(recordings)})
    sample = Shards([tmp_path / "shard.npz"]).sample_frames(200, seed=0)
    assert len(sample) == 200 and set(sample.ravel()) == set(range(8))
