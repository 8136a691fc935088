"""Where the phone changes inside a recording, and what `devices` and `case` make of it."""

import json
import re
import shutil
from functools import cache
from itertools import combinations, pairwise

import numpy as np
import pytest
import soundfile
from scipy import signal
from scipy.stats import multivariate_normal

import earmark
from earmark.files.audio.decode import decode
from earmark.methods.samples import RATE
from earmark.methods.timeline import sources, stretches
from earmark.methods.timeline.contrast import Pools
from earmark.methods.timeline.trace import trace
from earmark.simulate.conditions import Conditions
from earmark.simulate.corpus import make_clips
from earmark.simulate.demo import synthetic_speakers

import support
from support import DATA, needs_data, rows

ODD_NAME = "=<b>spliced.wav"


@cache
def notes(phone):
    """Clips of 4 s: one synthetic voice in one room, on one of two simulated phones."""
    clips = make_clips(synthetic_speakers(1), Conditions((20, 20), 1, (4, 4)), 5)
    found = [(clip.device, clip.decoded()) for clip in clips]
    name = sorted({device for device, _ in found})[phone]
    return [0.04 * x / x.std() for device, x in found if device == name]


def speech(phone, first, last):
    return np.concatenate(notes(phone)[first:last])


def spliced():
    """An insert of 8 s from 16 s on."""
    return np.concatenate([speech(0, 0, 4), speech(1, 0, 2), speech(0, 4, 8)])


def call():
    """Shape (samples, 2): two phones take turns of 8 s."""
    sides = np.zeros((32 * RATE, 2), np.float32)
    for turn in range(4):
        sides[8 * RATE * turn :, turn % 2][: 8 * RATE] = speech(turn % 2, 2 * turn, 2 * turn + 2)
    return sides


def test_the_partition_is_the_likeliest_of_all():
    rng, ratios = np.random.default_rng(0), np.array([4.0, 0.5])

    def fit(points, edges):
        return sum(
            multivariate_normal(cov=np.eye(b - a) + ratio).logpdf(points[a:b, axis])
            for a, b in pairwise(edges)
            for axis, ratio in enumerate(ratios)
        )

    cuts = [(0, *inner, 12) for count in range(4) for inner in combinations(range(1, 12), count)]
    allowed = [edges for edges in cuts if np.diff(edges).min() >= stretches.SHORTEST]
    for _ in range(8):
        points = rng.normal(size=(12, 2)) + np.repeat(rng.normal(0, 2, (3, 2)), 4, axis=0)
        best = max(allowed, key=lambda edges, points=points: fit(points, edges))
        assert tuple(stretches.partition(points, ratios)) == best


def test_sources_do_not_depend_on_the_batches(monkeypatch):
    truth = np.array([0, 0, 1, 0, 2, 1, 1, 2, 0, 3, 1])
    values = 10 * truth + np.random.default_rng(0).random(len(truth))
    pools = Pools(np.c_[values, values**2][..., None], np.ones(len(truth)))

    def log_odds(one, other):
        return np.abs(one.moments()[0] - other.moments()[0])[:, 0] - 5

    for batch in (200, 3):
        monkeypatch.setattr(sources, "BATCH", batch)
        found, doubts = sources.gather(pools, log_odds)
        assert found.tolist() == truth.tolist()
        assert (doubts[:3] > -5).all() and (doubts[:3] < -4).all() and doubts[3] == -np.inf


@pytest.mark.parametrize("gain", [1, 0.1])
def test_an_insert_is_found_between_whole_seconds_at_any_level(gain):
    samples = spliced()
    samples[16 * RATE : 24 * RATE] *= gain
    parts = trace(samples[RATE // 2 :]).parts
    assert [part.source for part in parts] == [0, 1, 0]
    assert [part.end for part in parts] == pytest.approx([15.5, 23.5, 39.5], abs=0.3)


def test_a_change_is_found_among_many_in_minutes_of_speech():
    turns = [speech(turn % 2, turn, turn + 4) for turn in range(12)]
    assert [part.source for part in trace(np.concatenate(turns)).parts] == [0, 1] * 6


def test_a_step_in_level_a_click_a_pause_and_a_noise_are_no_change():
    one, other, rng = speech(0, 0, 4), speech(0, 4, 8) / 4, np.random.default_rng(0)
    other[0] = 0.9
    noise = signal.lfilter([0.01], [1, -0.9], rng.normal(size=6 * RATE))
    samples = np.concatenate([one, other, np.zeros(5 * RATE), noise, speech(0, 8, 11)])
    (part,) = trace(samples.astype(np.float32)).parts
    assert part.confidence > 0.5


@needs_data
def test_real_speakers_on_one_chain_are_one_source():
    folders = sorted((DATA / "one-chain/an4").iterdir())[:8]
    clips = [decode(clip)[:] for folder in folders for clip in sorted(folder.iterdir())[:5]]
    assert len(trace(np.concatenate(clips)).parts) == 1


@pytest.mark.parametrize(
    "right",
    [lambda x: x, lambda x: -x, lambda x: 0 * x, lambda x: 0.3 * np.roll(x, 20), np.gradient],
    ids=["dual mono", "inverted", "dead", "panned and delayed", "another microphone"],
)
def test_ordinary_stereo_has_no_sides(tmp_path, right):
    left = speech(0, 0, 3)
    soundfile.write(tmp_path / "a.wav", np.c_[left, right(left)], RATE)
    assert not decode(tmp_path / "a.wav").sides


def test_the_sides_of_a_call_keep_their_place_after_a_shared_beginning(tmp_path, monkeypatch):
    monkeypatch.setattr("earmark.files.audio.decode.BLOCK_VALUES", 8 * RATE)
    both = np.vstack([np.c_[notes(0)[9], notes(0)[9]], call()])
    soundfile.write(tmp_path / "a.wav", both, RATE, "FLOAT")
    sides = decode(tmp_path / "a.wav").sides
    np.testing.assert_array_equal(np.c_[sides[1][:], sides[2][:]][12 * RATE :], both[12 * RATE :])


@pytest.mark.parametrize("rate", [8000, 48000])
def test_a_call_has_two_sources_at_other_rates(tmp_path, rate):
    soundfile.write(tmp_path / "a.wav", signal.resample_poly(call(), rate, RATE), rate)
    audio = decode(tmp_path / "a.wav")
    found = [part[:4] for part in trace(audio, audio.sides).parts]
    assert found == [(1, 0, 32, 0), (2, 0, 32, 1)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Notes of both phones, and files that hold both."""
    root = tmp_path_factory.mktemp("timeline")
    for name in ("audio", "references/first", "references/second"):
        (root / name).mkdir(parents=True)
    for phone, name in enumerate(("first", "second")):
        for number, samples in enumerate(notes(phone)[8:]):
            place = "audio" if number % 2 else f"references/{name}"
            soundfile.write(root / place / f"{name}{number}.wav", samples, RATE)
    soundfile.write(root / "audio" / ODD_NAME, spliced(), RATE)
    soundfile.write(root / "audio/call.flac", call(), RATE)
    soundfile.write(root / "audio/stereo.wav", np.outer(speech(0, 0, 5), [1, 0.5]), RATE)
    (root / "audio/broken.wav").write_text("no audio")
    return root


def test_the_command_covers_each_file_and_draws_those_that_change(folder, tmp_path):
    said = support.earmark("timeline", folder / "audio", "-o", tmp_path)
    assert "2 file(s) hold more than one" in said
    table = rows(tmp_path / "timeline/parts.csv")
    assert list(table[0])[:6] == ["path", "channel", "start", "end", "source", "confidence"]
    for file in rows(tmp_path / "recordings.csv"):
        own = [row for row in table if row["path"] == file["path"]]
        assert bool(own) == (file["status"] == "used")
        for channel in {row["channel"] for row in own}:
            spans = [(float(x["start"]), float(x["end"])) for x in own if x["channel"] == channel]
            assert [a for a, _ in spans] + [float(file["seconds"])] == [0] + [b for _, b in spans]
    found = [(x["path"], x["channel"], x["source"]) for x in table if not x["note"]]
    assert found[3:] == [("call.flac", "1", "1"), ("call.flac", "2", "2"), ("stereo.wav", "", "1")]

    page = (tmp_path / "timeline/report.html").read_text("utf-8")
    assert "not proof of no edit" in page and ODD_NAME not in page
    assert page.count("<image ") == 3
    clips = [json.loads(x) for x in re.findall(r'id="clip-\d+">(.*?)</script>', page)]
    for change in (16, 24):
        assert any(clip["start"] + 2 < change < clip["end"] - 2 for clip in clips)


def test_the_function_traces_whole_files_even_if_they_are_cut(folder):
    table = earmark.trace_timeline(folder / "audio" / ODD_NAME, config={"segments.pieces": 3})
    assert table["source"].tolist() == [1, 2, 1] and table["channel"].isna().all()
    assert table["path"].unique().tolist() == [ODD_NAME]


def test_devices_gives_a_file_of_two_phones_no_cluster(folder):
    table = earmark.cluster_devices(folder / "audio").set_index("path")
    mixed = table.loc[[ODD_NAME, "call.flac"]]
    assert mixed["cluster"].isna().all() and (mixed["confidence"] == 0).all()
    assert mixed["note"].str.contains("more than one").all()
    rest = table.drop(mixed.index)
    assert rest.index.is_unique and rest["cluster"].notna().all() and (rest["note"] == "").all()


def test_a_case_of_one_such_file_alone_is_answered(folder, tmp_path):
    shutil.copy(folder / "audio/call.flac", tmp_path)
    assert earmark.examine_case(tmp_path)["handset"].tolist() == [""]


def test_a_case_places_each_part(folder, tmp_path):
    table = earmark.examine_case(folder / "audio", folder / "references", out=tmp_path)
    assert table.set_index("path").loc[[ODD_NAME, "call.flac"], "handset"].tolist() == ["", ""]
    parts = rows(tmp_path / "case/parts.csv")
    assert [part["handset"] for part in parts] == ["first", "second", "first", "first", "second"]
    clusters = {row["path"]: row["cluster"] for row in rows(tmp_path / "devices/clusters.csv")}
    assert [part["cluster"] for part in parts] == [clusters[f"{x['handset']}1.wav"] for x in parts]
    assert (tmp_path / "timeline/report.html").exists()
