import numpy as np
import pytest
import soundfile
import soxr
from sklearn.base import clone

from earmark import ChannelClusterer, cluster_devices
from earmark.methods.channel.answer import answer, search
from earmark.methods.channel.cepstra import BANDS, TELEPHONE, bands_held, cepstra
from earmark.methods.channel.spectra import measure, stack
from earmark.methods.channel.weights import shipped
from earmark.methods.clustering.metrics import accuracy, matches
from earmark.simulate.acoustics import make_phone, make_room
from earmark.simulate.conditions import Conditions
from earmark.simulate.corpus import write_corpus
from earmark.simulate.demo import synthetic_speakers

from support import DATA, needs_data, rows, speech


@pytest.fixture(scope="module")
def clips(field):
    labels = rows(field / "labels.csv")
    sounds = [soundfile.read(field / "audio" / row["path"])[0] for row in labels]
    return sounds, np.array([row["device"] for row in labels])


def pick(clips, chosen):
    return [clips[0][i] for i in chosen], clips[1][chosen]


def test_finds_the_phones_and_their_number_with_a_rare_one(clips):
    model = clone(ChannelClusterer()).fit(clips[0])
    right, sure = matches(clips[1], model.labels_), model.confidence_ >= 0.9
    assert model.n_clusters_ == 6
    assert right.mean() > 0.97 and sure.mean() > 0.6 and right[sure].mean() >= 0.99


def test_one_phone_is_one_cluster(clips):
    sounds, _ = pick(clips, np.flatnonzero(clips[1] == "simulated01"))
    assert ChannelClusterer().fit(sounds).n_clusters_ == 1


@pytest.mark.parametrize("count", [1, 4, 9])
def test_a_given_count_overrides(clips, count):
    assert ChannelClusterer(count, min_confidence=0).fit(clips[0]).n_clusters_ == count


def test_one_recording_of_each_phone_is_likely_in_no_cluster(clips):
    sounds, _ = pick(clips, np.unique(clips[1], return_index=True)[1])
    assert ChannelClusterer().fit(sounds).confidence_.max() < 0.5


def test_many_phones_with_one_to_three_recordings_each():
    rng, voices = np.random.default_rng(0), list(synthetic_speakers(24).values())
    sizes, sounds = [1, 2, 3] * 8, []
    for voice, size in zip(voices, sizes, strict=True):
        room, phone = make_room(rng), make_phone(rng)
        sounds += [phone.play(rng, room.play(rng, voice(rng, 3) / 20)) for _ in range(size)]
    truth, model = np.repeat(range(24), sizes), ChannelClusterer().fit(sounds)
    is_lone, right = np.repeat(sizes, sizes) == 1, matches(truth, model.labels_)
    assert right[~is_lone].mean() > 0.85 and (model.labels_[is_lone] < 0).mean() > 0.7
    assert (right & ~is_lone)[model.confidence_ >= 0.9].all()


def test_a_session_in_doubt_is_not_sure_and_the_own_answer_can_be_reused(clips):
    chosen = [np.flatnonzero(clips[1] == f"simulated0{n}")[:4] for n in (1, 2, 3)]
    measures = stack([measure(x) for x in pick(clips, np.concatenate(chosen))[0]])
    found = search(measures, BANDS, shipped(), 100, 0)
    own = answer(measures, found, shipped(), None, 0)
    loose = answer(measures, found._replace(cohesion=0 * found.cohesion), shipped(), None, 0)
    assert (loose.confidence < own.confidence).all()
    for count in (None, 2, 3):
        reused = answer(measures, found, shipped(), count, 0, own)
        np.testing.assert_equal(reused, answer(measures, found, shipped(), count, 0))


def test_ten_recordings_are_enough(clips):
    chosen = np.concatenate([np.flatnonzero(clips[1] == f"simulated0{n}")[:5] for n in (1, 2)])
    sounds, truth = pick(clips, chosen)
    assert accuracy(truth, ChannelClusterer().fit_predict(sounds)) == 1


def test_copies_form_no_cluster_and_thin_evidence_is_unassigned(clips):
    rng, sounds = np.random.default_rng(0), clips[0]
    copies = [np.round(sounds[0] * gain * 2**15) / 2**15 for gain in np.linspace(0.8, 2, 15)]
    stranger = make_phone(rng).play(rng, speech(3) / 3)
    thin = [
        sounds[1][:3000],
        sounds[2] / 1000,
        np.sin(np.arange(48000) / 3) / 4,
        stranger,
        stranger,
    ]
    model = ChannelClusterer().fit(sounds + copies + thin)
    assert model.n_clusters_ == 6
    assert set(model.labels_[len(sounds) : -len(thin)]) == {model.labels_[0]} != {-1}
    assert (model.labels_[-len(thin) :] == -1).all() and (
        model.confidence_[-len(thin) :] < 0.25
    ).all()


def test_mixed_lengths_and_muted_pauses_do_not_split_a_phone():
    rng, voices = np.random.default_rng(5), list(synthetic_speakers(8).values())
    room, sounds = make_room(rng), []
    for phone in (make_phone(rng) for _ in range(3)):
        for number, seconds in enumerate([2] * 10 + [8] * 6 + [45] * 4):
            sound = phone.play(rng, room.play(rng, voices[number % 8](rng, seconds) / 20))
            sounds.append(np.insert(sound, 9000, np.zeros(12000 * (number % 3 == 0))))
    assert accuracy(np.arange(60) // 20, ChannelClusterer().fit_predict(sounds)) > 0.95


@pytest.mark.parametrize("seed", [0, 2, 9])
def test_a_quiet_and_a_noisy_room_do_not_split_a_phone(seed):
    rng, voices = np.random.default_rng(0), synthetic_speakers(10).values()
    words = [voice(rng, 2) for voice in voices for _ in range(3)]
    rng = np.random.default_rng(seed)
    rooms, phones = [make_room(rng) for _ in range(2)], [make_phone(rng) for _ in range(3)]
    sounds = [
        phone.play(rng, room.play(rng, 0.03 * word / word.std(), noise_db))
        for phone in phones
        for room, noise_db in zip(rooms, (0, 4), strict=True)
        for word in words
    ]
    assert accuracy(np.arange(180) // 60, ChannelClusterer().fit_predict(sounds)) > 0.98


def test_a_phone_heard_at_two_sample_rates_is_one_cluster(clips):
    sounds = [
        soxr.resample(soxr.resample(x, 16000, 8000), 8000, 16000) if n % 2 else x
        for n, x in enumerate(clips[0])
    ]
    assert accuracy(clips[1], ChannelClusterer().fit_predict(sounds)) > 0.9


@pytest.mark.parametrize(
    ("rate", "subtype", "is_placed"),
    [
        (8000, "PCM_16", True),
        (48000, "FLOAT", True),
        (16000, "PCM_U8", False),
        (44100, "PCM_U8", False),
    ],
)
def test_a_band_limit_or_a_bit_depth_is_no_phone(clips, tmp_path, rate, subtype, is_placed):
    chosen = [np.flatnonzero(clips[1] == f"simulated0{n}")[:20] for n in (1, 2, 3, 4)]
    (sounds, truth), odd = pick(clips, np.concatenate(chosen)), np.arange(80) % 20 < 3
    for number, sound in enumerate(sounds):
        form = (rate, subtype) if odd[number] else (16000, "PCM_16")
        soundfile.write(tmp_path / f"{number:02}.wav", soxr.resample(sound, 16000, form[0]), *form)
    table = cluster_devices(tmp_path)
    found = table["cluster"].fillna(-1).to_numpy(int)
    right = matches(truth, found)
    assert table["cluster"].nunique() == 4 and right[table["confidence"] >= 0.9].all()
    assert right[odd].mean() > 0.8 if is_placed else (found[odd] == -1).all()


def test_confidence_falls_with_the_chance_that_two_clusters_share_a_phone(tmp_path):
    conditions = Conditions(
        (40, 40), 0, (2, 2), own_rooms=1, noise_db=10, users=((1, 2, 3), (4, 5, 6))
    )
    write_corpus(tmp_path / "in", synthetic_speakers(6), conditions, seed=0)
    table = cluster_devices(tmp_path / "in/audio", out=tmp_path / "out")
    links, most = (
        rows(tmp_path / "out/devices/links.csv"),
        table.groupby("cluster")["confidence"].max(),
    )
    assert max(float(link["same_phone"]) for link in links) > 0.01
    for link in links:
        smaller = min(most[int(link["cluster_a"])], most[int(link["cluster_b"])])
        assert smaller <= 1.002 - float(link["same_phone"])


def test_gain_makes_no_difference_and_an_empty_band_is_found():
    sound = speech(3)
    both = stack([measure(sound), measure(sound / 20)])
    np.testing.assert_allclose(*cepstra(both, BANDS), atol=0.02)
    narrow = soxr.resample(soxr.resample(sound, 16000, 8000), 8000, 16000)
    assert list(bands_held(stack([measure(sound), measure(narrow)]))) == [BANDS, TELEPHONE]


@needs_data
def test_real_microphones_with_the_count_given():
    files = sorted((DATA / "speech").glob("*.flac"))
    sounds = [clip for file in files for clip in soundfile.read(file)[0].reshape(20, -1)]
    assert accuracy(np.arange(480) // 20, ChannelClusterer(24).fit_predict(sounds)) >= 0.92
