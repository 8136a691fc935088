import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from earmark import cluster_devices
from earmark.files.text import printable

from support import ROOT, column, earmark, jobs, rows, score, snakemake, speech

NAMES = [
    "a {b}, c.wav",
    "-dash.wav",
    "new\nline 'x' \"y\".wav",
    "голос 声.wav",
    os.fsdecode(b"\xff\xfe.wav"),
    "one/same.wav",
    "two/same.wav",
    "bare",
]


def test_the_demo_by_plain_snakemake(tmp_path):
    output = snakemake(tmp_path)
    assert "synthetic" in output and "Results are in" in output
    results = tmp_path / "results"
    assert score(results / "synthetic-demo", results / "devices/clusters.csv") > 0.95
    assert len(rows(results / "voices/groups.csv")) == 120
    assert jobs(snakemake(tmp_path)) == {}
    snakemake(tmp_path, "--config", "method=gs", "devices=6")
    assert 0.3 < score(results / "synthetic-demo", results / "devices/clusters.csv") < 0.98


def test_a_phone_extraction(corpus, tmp_path):
    (work := tmp_path / "wörk {1}, x").mkdir()
    audio, files = (
        shutil.copytree(corpus / "audio", work / "in put"),
        sorted((corpus / "audio").iterdir()),
    )
    for name, file in zip([*NAMES, "=1+1.wav"], files, strict=False):
        (audio / name).parent.mkdir(exist_ok=True)
        (audio / file.name).rename(audio / name)
    sound = soundfile.read(files[-1])[0]
    forms = {
        "f.flac": (sound, "PCM_16"),
        "24.wav": (sound, "PCM_24"),
        "float.wav": (sound, "FLOAT"),
        "dual.wav": (np.c_[sound, sound], "PCM_16"),
    }
    for name, (samples, subtype) in forms.items():
        soundfile.write(audio / name, samples, 16000, subtype)
    junk = {
        "._x.wav": b"\0\5\x16\7",
        ".DS_Store": b"\0\0\0\1Bud1",
        "a.jpg": b"\xff\xd8\xff",
        "chat.txt": b"hi",
        "empty.wav": b"",
        "bad.wav": b"RIFF\0\1",
    }
    for name, data in junk.items():
        (audio / name).write_bytes(data)
    (audio / "one/loop").symlink_to(audio)
    (audio / "dangling.wav").symlink_to("nowhere")
    os.mkfifo(audio / "pipe.wav")
    out = audio / "o{ut}, \n'x'"

    output = earmark("devices", audio, "-o", out, cwd=work)
    listed = {row["path"]: row for row in rows(out / "recordings.csv")}
    skipped = {path for path, row in listed.items() if row["status"] == "skipped" and row["reason"]}
    assert skipped == {*junk, "one/loop", "dangling.wav", "pipe.wav"} and len(listed) == 40 + len(
        skipped
    )
    assert "jpg" not in output
    clusters = column(out / "devices/clusters.csv", "cluster")
    assert {printable(name) for name in NAMES if name[0] != "-"} | {
        "'=1+1.wav",
        "'-dash.wav",
    } <= set(clusters)
    assert {clusters[name] for name in forms} == {clusters[files[-1].name]} != {""}
    assert "Nothing to be done" in earmark("devices", audio, "-o", out, cwd=work)

    (work / "labels.csv").write_text(
        (out / "devices/clusters.csv").read_text().replace("cluster", "device", 1)
    )
    assert "ACC 100.0" in earmark("devices", audio, "-o", out, "--labels", work / "labels.csv")


def test_the_api_and_one_shard_per_recording_agree(corpus, tmp_path):
    (audio := tmp_path / "audio").mkdir()
    for file in sorted((corpus / "audio").iterdir())[:12]:
        shutil.copy(file, audio)
    output = snakemake(tmp_path, "--config", f"audio={audio}", "shards={size: 1}", "out=my {out}")
    assert jobs(output)["measure_spectra"] == 12
    table = cluster_devices(audio).astype(object).fillna("").astype(str)
    assert table.to_dict("records") == rows(tmp_path / "my {out}/devices/clusters.csv")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--devices", 99], "99 devices were asked for"),
        (["--set", "ubm.k=3"], "ubm.k: no such setting"),
        (["--method", "chanel"], "did you mean 'channel'"),
        (["--labels", "absent.csv"], "absent.csv does not exist"),
        (["--cores", "few"], "--cores takes a number"),
    ],
)
def test_bad_input_exits_with_2(corpus, tmp_path, words, message):
    assert message in earmark("devices", corpus / "audio", "-o", tmp_path, *words, status=2)


def test_no_usable_file_is_an_error_and_the_files_are_still_listed(tmp_path):
    (audio := tmp_path / "audio").mkdir()
    soundfile.write(audio / "zeros.wav", np.zeros(16000), 16000)
    (audio / "notes.txt").write_text("hello")
    assert "No usable recording" in earmark("devices", audio, "-o", tmp_path / "out", status=2)
    assert column(tmp_path / "out/recordings.csv", "seconds") == {
        "notes.txt": "",
        "zeros.wav": "1.0",
    }


def test_a_single_recording_is_left_unassigned(tmp_path):
    soundfile.write(tmp_path / "a.wav", speech(), 16000)
    assert cluster_devices(tmp_path / "a.wav")["cluster"].isna().tolist() == [True]


def test_a_folder_that_is_not_ours_is_left_alone(corpus, tmp_path):
    (tmp_path / "recordings.csv").write_text("mine")
    assert "did not write" in earmark("devices", corpus / "audio", "-o", tmp_path, status=2)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("recordings.csv", "mine")
    ]


def test_a_dry_run_writes_nothing_and_clean_keeps_results_current(corpus, tmp_path):
    words = ("devices", corpus / "audio", "-o", tmp_path / "out")
    assert jobs(earmark(*words, "--dry-run"))["find_channels"] == 1
    assert not (tmp_path / "out").exists()
    earmark(*words, "--profile", "local")
    earmark("clean", tmp_path / "out")
    assert not list(tmp_path.glob("out/work/*/*.npz"))
    assert "Nothing to be done" in earmark(*words)


def test_the_default_method_loads_no_heavy_library():
    modules = (
        "import earmark.cli, earmark.steps.channel, earmark.steps.devices, earmark.workflow.run, "
        "sys; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", modules], text=True).split()
    assert "earmark.methods.channel.tree" in loaded
    assert not {"torch", "sklearn", "pandas", "numba", "matplotlib", "snakemake"} & set(loaded)


def test_simulate_builds_a_labelled_corpus(corpus, tmp_path):
    settings = [
        "--set",
        "clips=[3, 2]",
        "--set",
        "codec=mixed",
        "--set",
        "seconds=1",
        "--set",
        "processed=1",
    ]
    earmark("simulate", corpus / "audio", "-o", tmp_path, *settings)
    labels = column(tmp_path / "labels.csv", "device")
    assert sorted(labels.values()) == ["simulated01"] * 3 + ["simulated02"] * 2
    assert all(abs(soundfile.info(tmp_path / "audio" / path).duration - 1) < 0.1 for path in labels)
    assert "holds a corpus" in earmark("simulate", corpus / "audio", "-o", tmp_path, status=2)


def test_a_built_wheel_runs_outside_the_checkout(corpus, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    earmark("devices", corpus / "audio", "-o", tmp_path / "out", "--profile", "local", **options)
    assert score(corpus, tmp_path / "out/devices/clusters.csv") > 0.9
    assert (
        str(tmp_path / "site/earmark/bundled/config")
        in next(tmp_path.glob("out/.snakemake/log/*")).read_text()
    )
