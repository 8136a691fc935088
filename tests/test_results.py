"""Results stay true to one another, and nothing of the user's is lost."""

import json
import shutil

import pytest

from earmark import EarmarkError, cluster_devices, group_voices, load_intermediate
from earmark.casework.assign import assign
from earmark.casework.verify import verify
from earmark.config.load import make_config
from earmark.files.folder import clean
from earmark.simulate.conditions import Conditions
from earmark.simulate.speech import simulate

from support import column, earmark, hashes, rows

CLUSTERS = "devices/clusters.csv"
QUICK_VOICES = {"voices.distance": "euclidean", "classifiers.folds": 2}


@pytest.fixture(scope="module")
def made(corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("made")
    cluster_devices(corpus / "audio", out=out)
    return out


@pytest.fixture
def out(made, tmp_path):
    return shutil.copytree(made, tmp_path / "out")


@pytest.fixture
def few(corpus, tmp_path):
    (audio := tmp_path / "few").mkdir()
    for file in sorted((corpus / "audio").iterdir())[:6]:
        shutil.copy(file, audio)
    return audio


def results(out):
    return hashes(out / "devices") | hashes(out / "recordings.csv")


@pytest.mark.parametrize(
    "flags", [["--touch"], ["--until", "place_recordings"], ["-np"]], ids=" ".join
)
def test_a_run_that_makes_no_result_keeps_the_earlier_ones_and_does_not_show_them(
    corpus, out, flags
):
    before = results(out)
    said = earmark("devices", corpus / "audio", "-o", out, "--devices", 2, "--", *flags)
    assert results(out).items() >= before.items()
    assert "cluster(s)" not in said
    assert cluster_devices(corpus / "audio", 2, out=out)["cluster"].nunique() == 2


def test_deleting_all_output_succeeds(corpus, out):
    said = earmark("devices", corpus / "audio", "-o", out, "--", "--delete-all-output")
    assert not (out / CLUSTERS).exists() and "cluster(s)" not in said


@pytest.mark.parametrize(
    "bad",
    [
        {"labels": "typo.csv"},
        {"devices": 500},
        {"devices": 500, "config": {"segments.pieces": 1}},  # which only a job can tell
    ],
    ids=str,
)
def test_bad_arguments_leave_the_results_in_place(corpus, out, bad):
    before = hashes(out / "devices")
    with pytest.raises(EarmarkError):
        cluster_devices(corpus / "audio", out=out, **bad)
    assert hashes(out / "devices") == before and (out / "recordings.csv").exists()
    assert not (out / "outdated").exists()


def test_a_mistyped_or_damaged_model_leaves_the_results_in_place(made, few, tmp_path):
    config = make_config({"out": str(tmp_path / "placed")})
    assign(made, [few], config, 1)
    damaged = shutil.copytree(made / "devices/model", tmp_path / "damaged")
    (damaged / "arrays.npz").write_bytes(b"")
    for model in (tmp_path / "typo", damaged):
        with pytest.raises(EarmarkError):
            assign(model, [few], config, 1)
        assert len(rows(tmp_path / "placed/assigned.csv")) == 6


def test_clean_deletes_only_what_earmark_wrote(out, tmp_path):
    ours = next(out.glob("work/find_channels/*.npz"))
    (out / "work/mine").mkdir()
    mine = [out / "work/mine/x.npz", out / "work/mine" / ours.name, out / "work/tmp/notes.txt"]
    for path in [*mine, kept := ours.with_name("kept.npz")]:
        shutil.copy(ours, path)
    earmark("clean", out)
    assert not ours.exists() and all(path.exists() for path in [*mine, kept])


def test_clean_follows_no_link(out, tmp_path):
    (out / "work").rename(tmp_path / "elsewhere")
    (out / "work").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(EarmarkError, match="is a link"):
        clean(out, ["find_channels"])
    assert list(tmp_path.glob("elsewhere/find_channels/*.npz"))


def test_a_rerun_keeps_notes_among_the_results(corpus, out):
    notes = [out / "devices/model/notes.txt", out / "devices/notes.txt"]
    for path in notes:
        path.write_text("mine")
    earmark("devices", corpus / "audio", "-o", out, "--devices", 2)
    assert [path.read_text() for path in notes] == ["mine", "mine"]
    assert len(set(column(out / CLUSTERS, "cluster").values())) == 2
    assert not (out / "outdated").exists()


def test_results_about_other_recordings_are_set_aside(made, out, few):
    group_voices(few, 2, config=QUICK_VOICES, out=out)
    assert len(rows(out / "recordings.csv")) == 6 and not (out / CLUSTERS).exists()
    assert rows(out / "outdated" / CLUSTERS) == rows(made / CLUSTERS)
    cluster_devices(few, out=out)
    assert len(rows(out / CLUSTERS)) == len(rows(out / "voices/groups.csv")) == 6


def test_simulate_refuses_the_folder_of_a_run(out, few):
    before = results(out)
    with pytest.raises(EarmarkError, match="results of a run"):
        simulate(few, out, Conditions((2, 2)), 0)
    assert results(out) == before


def test_assigned_recordings_are_set_aside_with_their_model(corpus, out, few):
    assign(out, [few], make_config({"out": str(out)}), 1)
    cluster_devices(corpus / "audio", out=out)
    assert (out / "assigned.csv").exists() and len(rows(out / "recordings.csv")) == 36
    cluster_devices(corpus / "audio", 2, out=out)
    assert not (out / "assigned.csv").exists() and (out / "outdated/assigned.csv").exists()


def test_the_record_follows_an_input_that_moved(few, tmp_path):
    cluster_devices(few, out=tmp_path / "out")
    cluster_devices(moved := few.rename(tmp_path / "moved"), out=tmp_path / "out")
    record = json.loads((tmp_path / "out/devices/run.json").read_text())
    assert record["config"]["audio"] == str(moved)


def test_verify_names_an_added_file_that_cannot_be_decoded(few, tmp_path):
    (few / "notes.txt").write_text("there from the start")
    group_voices(few, 2, config=QUICK_VOICES, out=tmp_path / "out")
    config = make_config({"out": str(tmp_path / "checked")})
    assert "as they were saved" in verify(tmp_path / "out", [few], config, 1)
    (few / "new.wav").write_bytes(b"RIFF\0\1")
    assert "differs" in verify(tmp_path / "out", [few], config, 1)
    assert column(tmp_path / "checked/verify.csv", "finding", "id") == {"new.wav": "unusable"}


def test_several_inputs_are_one_set(few, tmp_path):
    first, *others = sorted(few.iterdir())
    table = cluster_devices([first.rename(tmp_path / first.name), few])
    assert set(table["path"]) == {first.name, *(f"few/{file.name}" for file in others)}


def test_an_intermediate_file_loads_by_one_call(made):
    shards = [load_intermediate(path) for path in made.glob("work/measure_spectra/shard-*.npz")]
    paths = sorted(path for shard in shards for path in shard["paths"])
    assert paths == sorted(column(made / CLUSTERS, "cluster"))
