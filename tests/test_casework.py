import json
import shutil

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_curve

from earmark import EarmarkError, cluster_devices
from earmark.casework import store, validation
from earmark.casework.assign import assign
from earmark.casework.compare import compare
from earmark.casework.validation import Trials
from earmark.config.load import make_config
from earmark.simulate.conditions import Conditions
from earmark.simulate.corpus import write_corpus
from earmark.simulate.demo import synthetic_speakers

from support import ROOT, column, earmark, rows

FIXTURES = ROOT / "tests/fixtures/format-1"


def subset(field, folder, names):
    folder.mkdir()
    for name in names:
        shutil.copy(field / "audio" / name, folder)
    return folder


def test_assign_places_known_phones_and_not_an_unknown_one(field, tmp_path):
    truth = column(field / "labels.csv", "device")
    old = [
        path
        for number, path in enumerate(truth)
        if number % 3 and truth[path] not in ("simulated03", "simulated06")
    ]
    known = cluster_devices(subset(field, tmp_path / "old", old), out=tmp_path / "out")
    cluster_of = {
        truth[path]: str(cluster)
        for path, cluster in known.dropna()[["path", "cluster"]].to_numpy()
    }
    moved = shutil.copytree(tmp_path / "out/devices/model", tmp_path / "elsewhere")
    earmark(
        "assign",
        moved,
        subset(field, tmp_path / "new", set(truth) - set(old)),
        "-o",
        tmp_path / "assigned",
    )
    found = column(tmp_path / "assigned/assigned.csv", "cluster")
    assert (
        np.mean([cluster == cluster_of.get(truth[path], "") for path, cluster in found.items()])
        > 0.95
    )
    earmark("assign", tmp_path / "out", tmp_path / "new", "-o", tmp_path / "out")
    assert column(tmp_path / "out/assigned.csv", "cluster") == found
    assert set(column(tmp_path / "out/recordings.csv", "status")) == set(old)


def test_calibrate_then_compare_on_other_phones(field, tmp_path):
    write_corpus(corpus := tmp_path / "new", synthetic_speakers(10), Conditions((6,) * 8), seed=12)
    earmark("calibrate", field / "audio", "--labels", field / "labels.csv", "-o", tmp_path / "cal")
    (metrics,) = rows(tmp_path / "cal/calibration/metrics.csv")
    assert float(metrics["cllr_min"]) <= float(metrics["cllr"]) < 0.5 and float(metrics["eer"]) < 10
    earmark(
        "compare",
        corpus / "audio",
        corpus / "audio",
        "-o",
        tmp_path / "all",
        "--calibration",
        tmp_path / "cal",
    )
    truth, pairs = column(corpus / "labels.csv", "device"), rows(tmp_path / "all/comparisons.csv")
    logs = Trials(
        np.array([float(p["log10_lr"]) for p in pairs]),
        np.array([truth[p["questioned"]] == truth[p["reference"]] for p in pairs]),
    )
    assert validation.cllr(logs) < 0.5 and np.abs(logs.values).max() <= np.log10(15) + 1e-3
    two = [corpus / "audio" / pairs[5][side] for side in ("questioned", "reference")]
    earmark("compare", *two, "-o", tmp_path / "two", "--calibration", tmp_path / "cal/calibration")
    assert rows(tmp_path / "two/comparisons.csv") == [pairs[5]]
    earmark("compare", *two, "-o", tmp_path / "two")
    assert [pair["log10_lr"] for pair in rows(tmp_path / "two/comparisons.csv")] == [""]


def test_too_few_devices_cannot_calibrate(corpus, tmp_path):
    assert "at least 4 devices" in earmark(
        "calibrate", corpus / "audio", "--labels", corpus / "labels.csv", "-o", tmp_path, status=2
    )


def test_folds_keep_devices_and_speakers_apart():
    devices, speakers = np.arange(120) % 6, np.arange(120) // 12
    folds = [
        fold
        for half in validation.folds(devices, speakers, np.random.default_rng(0))
        for fold in half
    ]
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(120))
    for train, test in folds:
        assert (
            len(train)
            and not set(devices[train]) & set(devices[test])
            and not set(speakers[train]) & set(speakers[test])
        )


def test_eer_and_cllr_match_scikit_learn():
    same = np.arange(4000) % 4 == 0
    logs = Trials(np.random.default_rng(0).normal(2 * same - 1.0), same)
    false, hit, _ = roc_curve(same, logs.values)
    assert validation.equal_error_rate(logs) == pytest.approx(
        false[np.argmin(np.abs(1 - hit - false))], abs=2e-3
    )
    expected = log_loss(same, 1 / (1 + 10**-logs.values), sample_weight=1 + 2 * same) / np.log(2)
    assert validation.cllr(logs) == pytest.approx(expected)
    assert expected - 0.05 < validation.least_cllr(logs) < expected


def test_useless_scores_support_no_ratio():
    ratios = validation.fit_ratios(
        Trials(np.random.default_rng(0).normal(size=2000), np.arange(2000) % 2 == 0), 50
    )
    assert np.abs(ratios.log10(np.array([-99.0, 99]))).max() < 0.1


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda m: (m / "arrays.npz").write_bytes((m / "arrays.npz").read_bytes()[:-99]),
            "damaged",
        ),
        (lambda m: (m / "arrays.npz").unlink(), "damaged"),
        (lambda m: (m / "model.json").write_text("[1"), "damaged"),
        (
            lambda m: (m / "model.json").write_text(
                (m / "model.json").read_text().replace('"band": 2', '"band": 1')
            ),
            "damaged",
        ),
        (lambda m: (m / "model.json").write_text('{"format_version": 99}'), "newer Earmark"),
        (lambda m: (m / "model.json").unlink(), "no model.json"),
        (
            lambda m: shutil.copytree(FIXTURES / "calibration", m, dirs_exist_ok=True),
            "is a calibration",
        ),
    ],
)
def test_a_damaged_newer_or_wrong_model_is_refused(tmp_path, damage, message):
    damage(model := shutil.copytree(FIXTURES / "devices", tmp_path / "model"))
    with pytest.raises(EarmarkError, match=message):
        store.read_model(model, store.DEVICES)


@pytest.mark.parametrize("name", ["devices", "voices-series", "voices-audio", "calibration"])
def test_what_format_1_stored_still_opens_and_answers_the_same(tmp_path, name):
    clips = FIXTURES / "clips"
    if name == "calibration":
        earmark("compare", clips, clips, "-o", tmp_path, "--calibration", FIXTURES / name)
    else:
        earmark(
            "assign",
            FIXTURES / name,
            FIXTURES / "new.ts" if "series" in name else clips,
            "-o",
            tmp_path,
        )
    found = rows(tmp_path / ("comparisons.csv" if name == "calibration" else "assigned.csv"))
    for row, expected in zip(
        found, json.loads((FIXTURES / "expected.json").read_text())[name], strict=True
    ):
        for key, value in expected.items():
            assert row[key] == value or float(row[key]) == pytest.approx(float(value), abs=0.02)


@pytest.mark.parametrize("name", ["devices", "calibration"])
def test_what_format_2_stored_still_opens_and_answers_the_same(tmp_path, name):
    folder, config = FIXTURES.with_name("format-2"), make_config({"out": str(tmp_path)})
    clips = folder / "clips"
    assert json.loads((folder / name / "model.json").read_text())["format_version"] == 2
    if name == "devices":
        assign(folder / name, [str(clips)], config, 1)
    else:
        compare(clips, clips, config, folder / name, 1)
    found = rows(tmp_path / ("assigned.csv" if name == "devices" else "comparisons.csv"))
    for row, expected in zip(found, rows(folder / name / "expected.csv"), strict=True):
        for key, value in expected.items():
            assert row[key] == value or float(row[key]) == pytest.approx(float(value), abs=0.02)
