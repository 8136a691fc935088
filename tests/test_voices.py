import re
import shutil

import numpy as np
import pytest
import soundfile

import earmark as api
from earmark.files.series.read import read_series
from earmark.methods.clustering.metrics import accuracy
from earmark.methods.voices.hierarchy import cut, link, newick
from earmark.simulate.demo import synthetic_speakers

from support import DATA, column, earmark, jobs, needs_data, rows, sets

TIME = np.linspace(0, 1, 24)
SHAPES = {"rise": 4 * TIME, "fall": 4 - 4 * TIME, "wave": 2 + 2 * np.sin(12 * TIME)}


def make(seed, each=12):
    rng, labels = np.random.default_rng(seed), list(SHAPES) * each
    return labels, np.array([SHAPES[name] + rng.normal(0, 0.3, 24) for name in labels]).round(3)


def write(path, labels, table):
    path.write_text(
        "".join(
            f"{name},{','.join(map(str, row))}\n" for name, row in zip(labels, table, strict=True)
        )
    )
    return path


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    earmark(
        "voices",
        write(folder / "in.csv", *make(0)),
        "-o",
        folder / "out",
        "--set",
        "voices.block_cells=2e5",
    )
    return folder


def test_groups_rules_and_tables(done):
    out, (labels, table) = done / "out/voices", make(0)
    groups = column(out / "groups.csv", "group", "id")
    assert list(groups) == [str(n + 1) for n in range(36)]
    assert accuracy(labels, list(map(int, groups.values()))) == 1
    assert len(list(done.glob("out/work/warp_block/*"))) == 4  # two blocks of each cost
    models = rows(out / "classifiers.csv")
    assert {(m["model"], m["representation"]) for m in models} >= {
        (m, r) for m in ("c4.5", "ripper") for r in ("time", "haar")
    }
    assert all(m["target"] == "labels" and float(m["accuracy"]) > 80 for m in models)
    assert re.search(
        r'IF Haar \S+ \(\w+, steps \d+-\d+\) [<>]=? \S+\n  THEN "(rise|fall|wave)"',
        (out / "rules.txt").read_text(),
    )
    assert len(rows(out / "distances.csv")) == 15
    assert api.group_voices(table)["group"].astype(str).tolist() == list(groups.values())
    assert (api.VoiceClusterer().fit_predict(table) + 1).astype(str).tolist() == list(
        groups.values()
    )


def test_named_groups_rerun_only_the_rules(done, tmp_path):
    out = shutil.copytree(done / "out", tmp_path / "out")
    words = (
        "voices",
        done / "in.csv",
        "-o",
        out,
        *sets({"voices.block_cells": 2e5, "classifiers.names": "{1: caller}"}),
    )
    assert jobs(earmark(*words, "--dry-run")) == {"learn_rules": 1, "report_voices": 1}
    earmark(*words)
    assert '"caller"' in (out / "voices/rules.txt").read_text()
    assert rows(out / "voices/classifiers.csv")[0]["target"] == "names"


def test_row_order_makes_no_difference_even_with_ties():
    table = np.random.default_rng(0).integers(0, 3, (30, 5)).astype(float)
    order = np.random.default_rng(1).permutation(30)
    np.testing.assert_array_equal(
        api.VoiceClusterer(4).fit_predict(table)[order],
        api.VoiceClusterer(4).fit_predict(table[order]),
    )


def test_newick_and_the_cut():
    tree = link(np.array([1.0, 4, 4]), "single")
    assert newick(tree, ["a", "b's", "c"]) == "('c':4,('a':1,'b''s':1):3);\n"
    assert [cut(tree, n).tolist() for n in (1, 2, 3)] == [[0, 0, 0], [0, 0, 1], [0, 1, 2]]


def test_past_the_budget_is_refused_before_any_job(done, corpus, tmp_path):
    for number, source in enumerate([done / "in.csv", corpus / "audio"]):
        settings = sets({"voices.max_cells": 1000, "voices.distance": "dtw"})
        assert "voices.band" in earmark(
            "voices", source, "-o", tmp_path / str(number), *settings, status=2
        )
    assert not list(tmp_path.glob("*/work/logs"))


def test_assign_names_new_voices_and_says_none_of_these(done, tmp_path):
    labels, table = make(1, 5)
    write(tmp_path / "new.csv", ["x"] * 16, np.vstack([table, 9.5 - 30 * TIME]))
    earmark("assign", done / "out/voices/model", tmp_path / "new.csv", "-o", tmp_path / "out")
    assert list(column(tmp_path / "out/assigned.csv", "cluster").values()) == [*labels, ""]


def test_verify_names_each_kind_of_tampering(done, tmp_path):
    assert "as they were saved" in earmark(
        "verify", done / "out/voices/model", done / "in.csv", "-o", tmp_path / "a"
    )
    (labels, table), fresh = make(0), make(2)[1]
    table[9] = fresh[1]  # a rise becomes a fall
    table[20] = table[23] + 0.001
    labels[30] = "wave"
    write(
        tmp_path / "t.csv",
        [*labels[:3], *labels[4:], "rise"],
        np.vstack([table[:3], table[4:], fresh[0]]),
    )
    earmark("verify", done / "out/voices/model", tmp_path / "t.csv", "-o", tmp_path / "b")
    found = {(row["id"], row["finding"]) for row in rows(tmp_path / "b/verify.csv")}
    assert found == {
        ("4", "missing"),
        ("9", "moved"),
        ("20", "changed"),
        ("20", "near copy"),
        ("30", "moved"),
        ("36", "added"),
    }


@pytest.mark.parametrize(
    "settings",
    [
        {"voices.distance": "supervector", "ubm.components": 32},
        {"voices.distance": "dtw", "voices.cepstra": "lpc"},
    ],
    ids=str,
)
def test_audio_is_grouped_assigned_and_verified(tmp_path, settings):
    rng, audio = np.random.default_rng(0), tmp_path / "audio"
    for name, speaker in list(synthetic_speakers(3, seed=4).items()):
        (audio / name).mkdir(parents=True)
        phrase = speaker(rng, 1)
        for take in range(6):
            sound = speaker(rng, 12) if "ubm.components" in settings else phrase[400 * take :]
            soundfile.write(
                audio / name / f"{take}.wav", sound / 10 + rng.normal(0, 1e-3, len(sound)), 16000
            )
    table = api.group_voices(audio, 3, config=settings, out=tmp_path / "out")
    assert accuracy([path.split("/")[0] for path in table["id"]], table["group"]) > 0.9
    earmark("assign", tmp_path / "out/voices/model", audio, "-o", tmp_path / "out")
    assert (
        list(column(tmp_path / "out/assigned.csv", "cluster").values())
        == table["group"].astype(str).tolist()
    )
    (audio / "synthetic1/0.wav").rename(audio / "synthetic2/9.wav")
    earmark("verify", tmp_path / "out/voices/model", audio, "-o", tmp_path / "check")
    assert column(tmp_path / "check/verify.csv", "finding", "id") == {
        "synthetic1/0.wav": "missing",
        "synthetic2/9.wav": "added",
    }


@needs_data
@pytest.mark.parametrize(
    ("name", "config", "least"),
    [
        ("synthetic_control", None, 92),
        ("synthetic_control", "synthetic-control", 98),
        ("japanese_vowels", None, 92),
        ("japanese_vowels", "japanese-vowels", 95),
    ],
)
def test_the_papers_data(name, config, least):
    files = sorted((DATA / "series" / name).iterdir())
    truth = np.arange(600) // 100 if name == "synthetic_control" else read_series(files).labels
    assert (
        100 * accuracy(truth, api.group_voices(files, len(set(truth)), config=config)["group"])
        >= least
    )


@pytest.mark.parametrize(("groups", "each"), [(1, 150), (2, 40), (3, 4), (20, 6)])
def test_the_count_of_clouds_is_found_and_one_cloud_is_not_divided(groups, each):
    rng = np.random.default_rng(0)
    points = rng.normal(0, 4, (groups, 12)).repeat(each, 0) + rng.normal(size=(groups * each, 12))
    assert api.VoiceClusterer(distance="euclidean").fit(points).n_clusters_ == groups


@needs_data
@pytest.mark.parametrize(("name", "count"), [("synthetic_control", 6), ("japanese_vowels", 9)])
def test_the_count_of_the_papers_data_is_within_one(name, count):
    series = read_series(sorted((DATA / "series" / name).iterdir())).series
    assert abs(api.VoiceClusterer().fit(series).n_clusters_ - count) <= 1
