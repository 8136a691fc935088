"""What the reports work out before any browser sees them."""

import base64
import io
from pathlib import Path

import numpy as np
import pytest
import soundfile

from earmark.report import compare
from earmark.report.confounds import check
from earmark.report.count import CountDoubt
from earmark.report.player import Sound
from earmark.report.privacy import (
    command_without_folders,
    relative_link,
    without_folders,
    without_user,
)

CLUSTERS = np.arange(120) // 20


def test_the_check_tells_a_confound_from_chance():
    unrelated = np.random.default_rng(0).integers(0, 20, 120)
    assert check("x", CLUSTERS.tolist(), CLUSTERS)["verdict"].startswith("Yes")
    assert check("x", (CLUSTERS > 4).tolist(), CLUSTERS)["verdict"].startswith("Partly")
    assert check("x", unrelated.tolist(), CLUSTERS)["verdict"] == "No."
    assert check("x", ["wav"] * 120, CLUSTERS)["verdict"] == "No. It is the same for all."
    some = [n // 20 if n % 5 == 0 else None for n in range(120)]
    assert check("x", some, CLUSTERS)["verdict"].endswith("Known for 24 of 120 recordings.")


@pytest.mark.parametrize(
    ("values", "clusters"),
    [
        ([n if n % 20 == 0 else None for n in range(120)], CLUSTERS),
        (["ann" if n % 20 == 0 else None for n in range(120)], CLUSTERS),
        ([n % 2 if n < 40 else None for n in range(120)], CLUSTERS),
        (list(range(120)), CLUSTERS),
        (CLUSTERS.tolist(), np.zeros(120, int)),
    ],
    ids=["one each", "one each, alike", "few clusters", "all distinct", "one cluster"],
)
def test_too_little_to_check_is_never_a_no(values, clusters):
    found = check("x", values, clusters)
    assert found["verdict"].startswith("Could not be checked") and not found["is_checked"]


def test_the_span_of_counts_leaves_out_only_unlikely_tails():
    doubt = CountDoubt(5, [(3, 0.02), (4, 0.3), (5, 0.6), (6, 0.07), (9, 0.01)], [], [1, 0.6])
    assert (doubt.span, doubt.chance, doubt.likely_splits) == ((4, 6), 0.6, [(2, 0.4)])
    assert not doubt.is_sure and CountDoubt(5, [(5, 1.0)], [], [1]).is_sure


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("e '/home/Doe, Jane/my notes' -o out/a", "e '.../my notes' -o out/a"),
        ("e -o/home/jane/out --labels=~jane/x/l.csv", "e -o.../out --labels=.../l.csv"),
        ("e ../../jane/notes/ 'audio=[/jane/a, /jane/b]'", "e .../notes/ 'audio=[.../a, .../b]'"),
        ("e --title 'Case 12/2027 / A'", "e --title 'Case 12/2027 / A'"),
    ],
)
def test_a_command_keeps_only_the_last_name_of_a_path(typed, shown):
    assert command_without_folders(typed) == shown


def test_settings_and_notes_lose_their_folders():
    given = {"a": ["/home/jane/x.py:f", 3], "b": r"no file: 'C:\\Users\\jane\\a.wav', '/jane/b'."}
    assert without_folders(given) == {"a": [".../x.py:f", 3], "b": "no file: '.../a.wav', '.../b'."}


@pytest.mark.parametrize(
    ("target", "start", "link"),
    [
        ("/home/jane/case/a #1", "/home/jane/out/devices", "../../case/a%20%231"),
        ("/data/notes", "/data/notes/out", ".."),
        ("/home/jane/notes", "/home/joe/out", ""),
        ("/data/notes", "/scratch/out", ""),
        ("/", "/scratch/out", ""),
    ],
)
def test_a_link_names_no_user_and_no_whole_path(target, start, link):
    assert relative_link(Path(target), Path(start)) == link


def test_a_name_that_starts_at_the_top_folder_loses_the_user(monkeypatch):
    monkeypatch.setenv("HOME", "/home/jane")
    names = "home/jane/a.wav media/jane/disk/b.wav home/suspect/c.wav"
    assert without_user(names) == "home/.../a.wav media/.../disk/b.wav home/suspect/c.wav"


def test_an_excerpt_is_the_stated_stretch_at_the_stated_gain(tmp_path):
    samples = np.random.default_rng(0).normal(0, 0.001, 20 * 16000)
    samples[12 * 16000 : 15 * 16000] *= 10
    soundfile.write(tmp_path / "a.wav", samples, 16000, "FLOAT")
    clip = Sound(tmp_path, {"path": "a.wav"}, (5, 20), "").embed(True, {})
    heard, _ = soundfile.read(io.BytesIO(base64.b64decode(clip["data"].partition(",")[2])))
    assert (clip["start"], clip["end"]) == (12, 15)
    expected = samples[12 * 16000 : 15 * 16000] * 10 ** (clip["gain_db"] / 20)
    np.testing.assert_allclose(heard, expected, atol=0.005)


def test_all_pairs_are_tallied_though_only_the_closest_are_kept(tmp_path):
    lines = ["a,x,1,0.5,", "a,y,9,1.0,", "a,z,3,,unlike", "b,x,-2,-1.2,", "b,y,-9,-2,", "b,z,,,"]
    (tmp_path / "c.csv").write_text("\n".join(["questioned,reference,score,log10_lr,note", *lines]))
    pairs = compare.read_pairs(tmp_path / "c.csv", 1)
    assert [(row["questioned"], row["reference"]) for row in pairs.rows] == [("a", "y"), ("b", "x")]
    assert pairs.tally() == {"one": 1, "two": 2, "neither": 1, "none": 2}
    assert pairs.notes == {"unlike": 1}
