import numpy as np
import pytest
import python_speech_features as psf
import scipy.fft
import scipy.linalg
import soundfile
import soxr

from earmark.files.audio.decode import decode
from earmark.files.audio.segments import cut_at_pauses
from earmark.methods.frontend.context import stack_context
from earmark.methods.frontend.lpc import levinson, predictor_cepstra
from earmark.methods.frontend.mfcc import mfcc, with_deltas
from earmark.methods.frontend.vad import speech_mask

from support import speech


def oracle(samples):
    static = psf.mfcc(samples.astype(float), 16000, 0.03, 0.015, winfunc=np.hamming)
    return np.hstack([static, psf.delta(static, 2), psf.delta(psf.delta(static, 2), 2)])


@pytest.mark.parametrize("seconds", [0.02, 0.5, 3, 33])
def test_mfcc_matches_python_speech_features(seconds):
    samples = speech(seconds)
    np.testing.assert_allclose(with_deltas(mfcc(samples)), oracle(samples), atol=5e-3)


def test_mfcc_of_48_khz_matches_after_resampling(tmp_path):
    high = soxr.resample(speech(), 16000, 48000)
    soundfile.write(tmp_path / "a.wav", high, 48000, "FLOAT")
    expected = oracle(soxr.resample(high, 48000, 16000))
    np.testing.assert_allclose(with_deltas(mfcc(decode(tmp_path / "a.wav"))), expected, atol=1e-2)


def test_context_is_a_windowed_dct_of_624_values():
    frames = np.random.default_rng(0).normal(size=(80, 39)).astype(np.float32)
    expected = scipy.fft.dct(frames[25:56] * np.hamming(31)[:, None], axis=0, norm="ortho")[:16]
    found = stack_context(frames, np.array([0, 40, 79]), 31, 16)
    assert found.shape == (3, 624)
    np.testing.assert_allclose(found[1], expected.ravel(), atol=1e-5)


def test_vad_keeps_speech_and_drops_pauses():
    noise = np.random.default_rng(0).normal(size=48000).astype(np.float32)
    mask = speech_mask(noise * np.repeat([1e-4, 0.1, 0], 16000).astype(np.float32), 480, 240, 30)
    assert mask[68:130].all() and not mask[:64].any() and not mask[135:].any()


def test_lpc_matches_a_toeplitz_solve_and_the_fft_cepstrum():
    samples = speech(0.1).astype(float)
    lags = np.correlate(samples, samples, "full")[len(samples) - 1 :][:13]
    predictor = levinson(lags[None])
    np.testing.assert_allclose(
        predictor[0], scipy.linalg.solve_toeplitz(lags[:12], lags[1:]), atol=1e-3
    )
    cepstrum = 2 * np.fft.irfft(-np.log(np.abs(np.fft.rfft(np.r_[1, -predictor[0]], 8192))))
    np.testing.assert_allclose(predictor_cepstra(predictor)[0], cepstrum[1:13], atol=1e-5)


def test_cuts_fall_in_the_pauses():
    lengths = [40000, 8000, 25000, 8000, 36000, 8000, 30000]
    loudness = np.repeat([0.1, 1e-4] * 3 + [0.1], lengths)
    samples = (np.random.default_rng(0).normal(size=len(loudness)) * loudness).astype(np.float32)
    spans = cut_at_pauses(samples, 4, None)
    assert spans == cut_at_pauses(samples, None, 2.4)
    assert (spans[0][0], spans[-1][1], len(spans)) == (0, len(samples), 4)
    assert all(loudness[start] == 1e-4 for start, _ in spans[1:])
