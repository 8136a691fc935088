from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy import signal

from earmark.errors import EarmarkError
from earmark.files.audio.decode import decode
from earmark.simulate.acoustics import held, make_room
from earmark.simulate.conditions import PRESETS, Conditions, choose_conditions
from earmark.simulate.corpus import Measured, make_clips, write_corpus
from earmark.simulate.demo import synthetic_speakers
from earmark.simulate.processing import FFmpegProcessing
from earmark.simulate.speech import simulate

RATE = 16_000
HISSERS = {f"s{n}": lambda rng, s: rng.standard_normal(int(s * RATE)) for n in range(9)}


def labels(preset, *settings):
    quick = ["seconds=0.2", "processed=0", *settings]
    return pd.DataFrame(make_clips(HISSERS, choose_conditions(preset, quick), seed=1))


def spectrum_db(sound):
    """In bins of 250 Hz."""
    return 10 * np.log10(signal.welch(sound, nperseg=64)[1])


@pytest.mark.parametrize(
    ("preset", "people", "users_of_phones", "most_people_in_a_room"),
    [
        ("owners", 8, [1] * 8, 1),
        ("burners", 1, [1] * 4, 1),
        ("household", 4, [4], 4),
        ("ring", 7, [1, 1, 2, 1, 1, 2, 1], 1),
        ("crossed", 8, [8] * 8, 8),
        ("siblings", 2, [2, 2], 2),
    ],
)
def test_everyday_presets_cast_people(preset, people, users_of_phones, most_people_in_a_room):
    table = labels(preset)
    assert table["speaker"].nunique() == people
    assert table.groupby("device")["speaker"].nunique().tolist() == users_of_phones
    assert table.groupby("room")["speaker"].nunique().max() == most_people_in_a_room


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_is_within_the_limits(preset):
    assert choose_conditions(preset, []) == PRESETS[preset]


def test_users_and_clips_can_be_set_apart():
    table = labels("small", "clips=[2, 2, 2]", "users=[1, [1, 2]]")
    assert table.groupby("device")["speaker"].nunique().tolist() == [1, 2, 1]
    assert labels("owners", "clips=[2, 2]")["speaker"].nunique() == 2


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("users=[10]", "need 10 speakers"),
        ("users=[0]", "users: .* such as"),
        ("users=[[]]", "users: .* such as"),
        ("rooms=0", "nowhere to record"),
        ("processor=sox", "'wiener' or 'ffmpeg'"),
    ],
)
def test_impossible_conditions_name_their_cause(setting, cause):
    with pytest.raises(EarmarkError, match=cause):
        labels("small", setting)


def test_siblings_differ_by_their_tilt_alone():
    conditions = Conditions((1, 1), 1, (20, 20), level_spread_db=0, modern=True, tilt_db=9)
    first, second = (spectrum_db(clip.sound) for clip in make_clips(HISSERS, conditions, 0))
    np.testing.assert_allclose((first - second)[2:27], np.linspace(0, 9, 33)[2:27], atol=0.7)


def test_holding_colours_each_clip_anew():
    rng, click = np.random.default_rng(0), signal.unit_impulse(2048)
    treble = [20 * np.log10(abs(np.fft.rfft(held(rng, click, 2))[-1])) for _ in range(60)]
    assert 1.5 < np.std(treble) < 3


def test_a_measured_room_keeps_its_echo_and_loses_its_delay():
    measured = np.zeros(2000)
    measured[[300, 1100]] = 0.5, 0.1
    response = make_room(np.random.default_rng(0), measured, echo_db=-20).response
    assert np.flatnonzero(response).tolist() == [0, 800]
    assert response[800] / response[0] == pytest.approx(0.02)


def test_folders_of_noise_and_rooms_are_heard_in_the_corpus(tmp_path):
    rng, echo = np.random.default_rng(0), signal.unit_impulse(3000) * 0.5
    echo[1500] = 0.25
    whistle = 0.1 * np.sin(2 * np.pi * 3000 * np.arange(12_000) / 48_000)
    sounds = {"speech": (rng.normal(0, 0.1, 40_000), RATE), "rooms": (echo, RATE)}
    for name, (sound, rate) in (sounds | {"noise": (whistle, 48_000)}).items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "README.txt").write_text("Where these came from.")
        soundfile.write(tmp_path / name / "one.wav", sound, rate)
    conditions = Conditions((1,), 1, (2, 2), noise_db=15, modern=True)
    folders = {"rooms": tmp_path / "rooms", "noise": tmp_path / "noise"}
    simulate(tmp_path / "speech", tmp_path / "out", conditions, 0, **folders)
    heard = soundfile.read(next(tmp_path.glob("out/audio/*")))[0]
    power = np.abs(np.fft.rfft(heard)) ** 2
    assert power.argmax() == 3000 * 2
    assert np.fft.irfft(np.log(power))[100:4000].argmax() + 100 == 1500


def test_ffmpeg_lowers_noise_and_evens_out_levels():
    noise = np.random.default_rng(0).normal(0, 0.001, 3 * RATE)
    weak, strong = (FFmpegProcessing(depth, 1).apply(noise) for depth in (3, 20))
    assert len(strong) == len(noise)
    assert strong[RATE:].std() < 0.6 * weak[RATE:].std()
    tone = np.sin(np.arange(RATE)) * 0.1
    quiet, loud = (FFmpegProcessing(3, 4).apply(tone * level).std() for level in (1, 4))
    assert 1.2 < loud / quiet < 2


def test_clips_in_memory_are_those_of_the_files(tmp_path):
    conditions = replace(choose_conditions("owners", ["seconds=1", "processed=1"]), clips=(1, 1))
    given = synthetic_speakers(2), conditions, 0, Measured(noises=[np.sin(np.arange(99))])
    write_corpus(tmp_path, *given)
    for clip in make_clips(*given):
        samples = decode(tmp_path / "audio" / clip.path)[:]
        assert np.corrcoef(np.abs(np.fft.rfft([samples, clip.decoded()])))[0, 1] > 0.99
