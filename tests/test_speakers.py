import hashlib
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy.cluster import hierarchy

import earmark as api
from earmark.casework.assign import assign
from earmark.casework.verify import verify
from earmark.config.load import make_config
from earmark.methods.clustering.metrics import accuracy, matches
from earmark.methods.speakers import background, grouping
from earmark.methods.speakers.known import LEAST_CHANCE, KnownVoices
from earmark.methods.speakers.sets import same_voice
from earmark.methods.speakers.voiceprint import stack, take_voiceprint
from earmark.methods.voices.hierarchy import cut
from earmark.simulate.acoustics import make_phone, make_room
from earmark.simulate.demo import synthetic_speakers

from support import DATA, ROOT, column, earmark, jobs, needs_data, rows

RATE = 16_000
TONE = np.sin(np.arange(3 * RATE) / 7) / 4


def heard(rng, speech, phone):
    return phone.play(rng, make_room(rng).play(rng, speech / speech.std() / 30)).astype(np.float32)


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """Three synthetic voices, each on two phones; a tone; and a file that is no audio."""
    folder, rng = tmp_path_factory.mktemp("speakers"), np.random.default_rng(0)
    phones = [make_phone(rng, modern=True) for _ in range(2)]
    for number, (name, speaker) in enumerate(synthetic_speakers(4, seed=5).items()):
        for take in range(10):
            place = folder / ("audio" if take < 8 and number < 3 else "new") / name
            place.mkdir(parents=True, exist_ok=True)
            soundfile.write(
                place / f"{take}.wav", heard(rng, speaker(rng, 4), phones[take % 2]), RATE
            )
    for place in ("audio", "new"):
        soundfile.write(folder / place / "tone.wav", TONE, RATE)
    (folder / "audio/broken.wav").write_text("no audio")
    earmark("voices", folder / "audio", "-o", folder / "out", "--groups", 3)
    return folder


def test_groups_follow_the_voice_and_leave_out_what_is_no_speech(done):
    *voices, tone = rows(done / "out/voices/groups.csv")
    assert accuracy([r["id"].split("/")[0] for r in voices], [int(r["group"]) for r in voices]) == 1
    assert min(float(row["confidence"]) for row in voices) > 0.6
    assert (tone["id"], tone["group"], tone["note"]) == ("tone.wav", "", "not speech")
    page = (done / "out/voices/report.html").read_text()
    assert "could not be used" in page and "hold no speech" in page


def test_the_estimator_gives_the_commands_groups(done):
    groups = column(done / "out/voices/groups.csv", "group", "id")
    fitted = api.VoiceClusterer(3, distance="voiceprint").fit([done / "audio" / x for x in groups])
    assert (
        len(set(zip(groups.values(), fitted.labels_, strict=True))) == fitted.n_clusters_ + 1 == 4
    )
    assert fitted.labels_[-1] == -1


def test_the_rules_are_few_and_their_terms_are_explained_first(done):
    (model,) = rows(done / "out/voices/classifiers.csv")
    assert model["representation"] == "phonetic" and int(model["rules"]) <= 4
    assert float(model["accuracy"]) > 75
    terms, groups, rules = (done / "out/voices/rules.txt").read_text().split("\n== ")
    assert groups.count("speaks at a pitch of about") == 3
    tests = [line.split(" the ")[1] for line in rules.splitlines() if line.startswith("IF")]
    assert tests and all(f"\n{test.split(' is ')[0].capitalize()}: " in terms for test in tests)


def test_another_count_and_the_papers_tables_take_no_voiceprint_again(done, tmp_path):
    out = shutil.copytree(done / "out", tmp_path / "out")
    planned = jobs(earmark("voices", done / "audio", "-o", out, "--groups", 2, "--dry-run"))
    assert planned == {"cut_speakers": 1, "learn_phonetic_rules": 1, "report_voices": 1}
    settings = {"classifiers.paper_tables": True, "classifiers.folds": 2}
    table = api.group_voices(done / "audio", 3, config=settings, out=out, labels="folders")
    assert table["group"].isna().sum() == 1
    tables = column(out / "voices/classifiers.csv", "model", "representation")
    assert list(tables) == ["phonetic", "shape", "time", "haar"]


def test_assign_names_known_voices_but_no_tone_and_is_sure_of_no_stranger(done, tmp_path):
    assign(done / "out", [str(done / "new")], make_config({"out": str(tmp_path)}), 1)
    groups = column(done / "out/voices/groups.csv", "group", "id")
    found = {row["path"]: row for row in rows(tmp_path / "assigned.csv")}
    assert found.pop("tone.wav")["note"] == "not speech"
    known = [path for path in found if path[:-5] + "0.wav" in groups]
    assert [found[path]["cluster"] for path in known] == [groups[x[:-5] + "0.wav"] for x in known]
    assert len(known) == 6
    assert max(float(found[path]["confidence"]) for path in found if path not in known) < 0.9


def test_verify_finds_a_swapped_recording(done, tmp_path):
    audio = shutil.copytree(done / "audio", tmp_path / "audio")
    shutil.copy(done / "new/synthetic2/9.wav", audio / "synthetic1/0.wav")
    verify(done / "out", [str(audio)], make_config({"out": str(tmp_path / "out")}), 1)
    assert column(tmp_path / "out/verify.csv", "finding", "id") == {"synthetic1/0.wav": "moved"}


def test_one_voice_is_said_to_be_no_grouping(done, tmp_path):
    table = api.group_voices(done / "new/synthetic4", 2, out=tmp_path)
    assert "No real grouping" in (tmp_path / "voices/summary.txt").read_text()
    assert table["confidence"].max() < 0.9


def test_a_voiceprint_needs_no_torch_and_passes_over_long_noise():
    rng = np.random.default_rng(0)
    speech = heard(rng, synthetic_speakers(1)["synthetic1"](rng, 12), make_phone(rng))
    padded = np.r_[rng.normal(0, 0.01, 24 * RATE), speech].astype(np.float32)
    np.testing.assert_array_equal(take_voiceprint(padded).vectors, take_voiceprint(speech).vectors)
    code = "import sys, earmark.steps.speakers; assert not {'torch', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_recordings_beyond_the_anchors_and_copies_join_one_valid_tree(monkeypatch):
    monkeypatch.setattr(grouping, "ANCHORS", 60)
    rng, truth = np.random.default_rng(0), np.r_[np.arange(400) // 80, [0] * 20]
    vectors = rng.normal(0, 2, (5, 30))[truth] + rng.normal(size=(420, 30))
    vectors[400:] = vectors[0]
    found = grouping.build_hierarchy(vectors, is_own=True)
    assert len(found.anchors) == 60 and hierarchy.is_valid_linkage(found.whole_tree())
    assert accuracy(truth, grouping.divide(found, None)) == 1
    assert accuracy(truth, cut(found.whole_tree(), 5)) == 1


def test_many_recordings_of_the_same_words_do_not_split_a_voice(monkeypatch):
    rng, rows = np.random.default_rng(0), np.random.default_rng(1).permutation(1200)
    truth, words = rows // 200, rows // 10
    vectors = rng.normal(size=(6, 64))[truth] + rng.normal(size=(120, 64))[words]
    vectors += rng.normal(0, 0.7, vectors.shape)
    assert accuracy(truth, grouping.divide(grouping.build_hierarchy(vectors, True), None)) > 0.7
    assert grouping.divide(grouping.build_hierarchy(vectors, True, 300), 300).max() == 299
    monkeypatch.setattr(grouping, "CROWDED", 2000)
    assert accuracy(truth, grouping.divide(grouping.build_hierarchy(vectors, True), None)) < 0.2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("vectors", [np.ones((4, 3)), np.eye(2), np.arange(3.0)[:, None]])
def test_degenerate_vectors_get_a_group_and_a_confidence(vectors):
    for count in (None, 2):
        linked = grouping.build_hierarchy(vectors, is_own=True)
        found = grouping.cut_hierarchy(linked, np.ones(len(vectors)), count, is_own=True)
        assert ((found.confidence > 0) & (found.confidence < 1)).all()


def test_the_weights_are_those_that_saved_models_were_made_with():
    saved = json.loads((ROOT / "tests/fixtures/format-2/voices-audio/model.json").read_text())
    digest = hashlib.sha256(background.WEIGHTS.read_bytes()).hexdigest()
    assert digest == background.record()["sha256"] == saved["values"]["reading.background"]


def test_what_format_2_stored_of_voices_still_answers_the_same(tmp_path):
    fixture = ROOT / "tests/fixtures/format-2/voices-audio"
    assign(fixture, [str(fixture / "clips")], make_config({"out": str(tmp_path)}), 1)
    for row, old in zip(
        rows(tmp_path / "assigned.csv"), rows(fixture / "expected.csv"), strict=True
    ):
        assert float(row.pop("confidence")) == pytest.approx(float(old.pop("confidence")), abs=0.02)
        assert row.items() >= old.items()


@pytest.fixture(scope="module")
def crossed():
    """Eight real readers, each on four simulated phones, of which one is telephone-band."""
    rng = np.random.default_rng(0)
    phones, found = [make_phone(rng) for _ in range(4)], []
    for path in sorted((DATA / "speech").iterdir())[::3]:
        clips = soundfile.read(path)[0].reshape(-1, 5 * RATE)
        found += [take_voiceprint(heard(rng, x, phones[n % 4])) for n, x in enumerate(clips)]
    return stack(found), np.arange(96) // 12


@needs_data
def test_real_voices_are_grouped_across_phones_with_honest_confidence(crossed):
    (vectors, seconds, _), truth = crossed
    for count in (8, None):
        found = grouping.group_voiceprints(vectors, seconds, count)
        right = matches(truth, found.groups)
        assert right.mean() > 0.8 and abs(found.confidence.mean() - right.mean()) < 0.12
    counts = [
        grouping.group_voiceprints(vectors[rows], seconds[rows]).groups.max() + 1
        for rows in (truth == 5, (truth == 5) | (truth == 4))
    ]
    assert counts == [1, 2]


@needs_data
def test_real_voices_are_known_again_on_another_phone(crossed):
    (vectors, seconds, _), truth = crossed
    is_new = np.arange(96) % 4 >= 2
    chances = same_voice(vectors, 2 * truth + is_new)[::2, 1::2]
    assert chances.diagonal().mean() > 0.85 and chances[~np.eye(8, dtype=bool)].mean() < 0.1
    enrolled = ~is_new & (truth < 6)
    best, chance = KnownVoices(vectors[enrolled], truth[enrolled]).assign(vectors, seconds)
    assert (best == truth)[is_new & (truth < 6)].mean() > 0.85
    assert (chance >= LEAST_CHANCE)[truth >= 6].mean() < 0.1
