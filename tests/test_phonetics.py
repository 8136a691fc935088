import numpy as np
import pytest
import soundfile
from scipy import signal

from earmark.methods.phonetics.profile import TERMS, measure_profile

from support import DATA, needs_data

RATE = 16_000
FORMANTS = (550, 1650, 2750, 3850, 4950)


def profile(samples):
    return dict(zip((term.name for term in TERMS), measure_profile(samples), strict=True))


def vowels(hz, rate=4, noise_db=-40):
    """Three seconds of one vowel at the pitches `hz`, swelling `rate` times a second."""
    time = np.arange(3 * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(np.geomspace(*hz, len(time))) / RATE
    sound = sum(np.sin(k * phase) / k for k in range(1, 7000 // max(hz)))
    for centre in FORMANTS:
        pole = np.exp(np.pi * (2j * centre - 120) / RATE)
        sound = signal.lfilter([1], np.poly([pole, pole.conjugate()]), sound)
    noise = np.random.default_rng(0).normal(0, 10 ** (noise_db / 20), len(time))
    swell = 1 - 0.5 * np.cos(2 * np.pi * rate * time)
    return ((sound / sound.std() + noise) * swell / 20).astype(np.float32)


@pytest.mark.parametrize(("hz", "rate"), [((90, 135), 3), ((120, 240), 5)])
def test_a_made_voice_is_measured_as_it_was_made(hz, rate):
    found = profile(vowels(hz, rate))
    assert found["pitch"] == pytest.approx(np.sqrt(np.prod(hz)), rel=0.01)
    assert found["pitch range"] == pytest.approx(0.8 * 12 * np.log2(hz[1] / hz[0]), abs=0.3)
    assert found["speaking rate"] == pytest.approx(rate, abs=0.4)
    formants = [value for name, value in found.items() if "formant" in name]
    assert formants == pytest.approx(FORMANTS[:4], rel=0.06)


def test_clarity_is_the_ratio_of_tone_to_noise():
    assert profile(vowels((125, 125), noise_db=-10))["clarity"] == pytest.approx(10, abs=1)


@pytest.mark.parametrize("length", [100, RATE])
def test_noise_and_silence_have_no_profile(length):
    noise = np.random.default_rng(0).standard_normal(length, np.float32)
    assert not measure_profile(noise).any() and not measure_profile(0 * noise).any()


@needs_data
def test_real_speech_is_measured_as_praat_measures_it():
    parselmouth = pytest.importorskip("parselmouth")
    gaps = []
    for path in sorted((DATA / "speech").iterdir())[::2]:
        samples = soundfile.read(path, 5 * RATE, dtype="float32")[0]
        sound, ours = parselmouth.Sound(samples.astype(float), RATE), measure_profile(samples)
        pitch, formant = sound.to_pitch_ac(), sound.to_formant_burg()
        hz = pitch.selected_array["frequency"]
        times, (low, middle, high) = pitch.xs()[hz > 0], np.quantile(hz[hz > 0], [0.1, 0.5, 0.9])
        clarity = np.array(list(map(sound.to_harmonicity_ac(0.01, 75, 0.1, 3).get_value, times)))
        praat = [middle, 12 * np.log2(high / low)]
        praat += [
            np.nanmedian([formant.get_value_at_time(n, t) for t in times]) for n in range(1, 5)
        ]
        gaps.append(np.abs(ours[[0, 1, 2, 3, 4, 5, 7]] - [*praat, clarity[clarity > -99].mean()]))
    assert (np.median(gaps, axis=0) < [2, 0.5, 25, 60, 60, 60, 1.5]).all()
