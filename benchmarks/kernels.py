"""Time the kernels beside their peers."""

import timeit
import warnings
from functools import partial

import numpy as np

from earmark import dtw_distances
from earmark.files.series.read import read_series
from earmark.methods.frontend.mfcc import mfcc
from earmark.methods.models import gmm

from common import CORES, Bench, show


def best(function, repeat: int = 5, number: int = 1) -> float:
    function()
    return min(timeit.repeat(function, repeat=repeat, number=number)) / number


def kernels(bench: Bench) -> None:
    """work, ours (ms), the faster peer (ms), ratio"""
    import librosa
    import soundfile
    from aeon.distances import dtw_pairwise_distance
    from dtaidistance import dtw, dtw_ndim
    from sklearn.mixture import GaussianMixture

    def beside(name: str, ours: float, **peers: float) -> None:
        peer = min(peers, key=peers.get)
        show(name, f"{1000 * ours:.3g}", f"{peer} {1000 * peers[peer]:.4g}", peers[peer] / ours)

    warnings.simplefilter("ignore")
    rng = np.random.default_rng(7)
    clip = soundfile.read(min((bench.data / "speech").iterdir()), 48000, dtype="float32")[0]
    shape = {
        "sr": 16000,
        "n_mfcc": 13,
        "n_mels": 26,
        "n_fft": 512,
        "win_length": 480,
        "hop_length": 240,
    }
    theirs = partial(librosa.feature.mfcc, y=clip, window="hamming", **shape)
    beside("MFCC of 3 s", best(lambda: mfcc(clip), 9, 200), librosa=best(theirs, 9, 200))

    frames = rng.normal(size=(100_000, 39))
    start = gmm.Mixture(np.full(256, 1 / 256), frames[:256], np.ones((256, 39)))
    begin = {
        "weights_init": start.weights,
        "means_init": start.means,
        "precisions_init": start.variances,
    }

    def theirs_for(count: int) -> float:
        model = GaussianMixture(
            256,
            covariance_type="diag",
            max_iter=count,
            tol=0,
            init_params="random_from_data",
            **begin,
        )
        return best(lambda: model.fit(frames), 1)

    ours = [
        best(partial(gmm.fit_mixture, frames, 256, count, 1e-3, 0, CORES), 3) for count in (1, 11)
    ]
    beside(
        "EM iteration, 100,000 x 39, 256",
        (ours[1] - ours[0]) / 10,
        sklearn=(theirs_for(6) - theirs_for(1)) / 5,
    )

    for name, series in {
        "DTW, 640 x 60": list(rng.normal(size=(640, 60, 1))),
        "DTW, 640 x 30 to 90": [rng.normal(size=(rng.integers(30, 91), 1)) for _ in range(640)],
        "DTW, 60 x 900": list(rng.normal(size=(60, 900, 1))),
        "DTW, Japanese Vowels": read_series(bench.series("japanese_vowels_ts")).series,
    }.items():
        turned = [one.T.copy() for one in series]
        turned = np.array(turned) if len(set(map(len, series))) == 1 else turned
        module, given = (
            (dtw_ndim, series) if series[0].shape[1] > 1 else (dtw, [one[0] for one in turned])
        )
        beside(
            name,
            best(partial(dtw_distances, series, "squared"), 9),
            dtaidistance=best(partial(module.distance_matrix_fast, given, compact=True), 1),
            aeon=best(partial(dtw_pairwise_distance, turned, n_jobs=CORES), 1),
        )
