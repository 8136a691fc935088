import numpy as np
import pytest
import scipy.linalg
from sklearn.mixture import GaussianMixture

from earmark.files.bundle import Shards, pack, save
from earmark.methods.models import gmm, ivector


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
