"""Exactly which jobs Snakemake reruns after each kind of change."""

import json
import os
import shutil
from functools import partial

import pytest
import soundfile

from earmark.config.load import merge

from support import ROOT, TINY, column, earmark, jobs, module, rows, sets, snakemake, speech

SETTINGS = TINY | {"method": "fusion3", "devices": 3}
END = {"run_kmeans": 1, "report_devices": 1}
UBM = {"train_ubm": 1, "collect_statistics": 2, "adapt_means": 2, "embed_features": 1} | END
ENCODER = {"train_autoencoder": 1, "encode_frames": 2, "embed_features": 1} | END
MFCC = UBM | ENCODER | {"compute_mfcc": 2, "stack_contexts": 2, "embed_features": 2}
READING = ("measure_spectra", "detect_speech", "compute_mfcc", "stack_contexts")
ONE_SHARD = MFCC | dict.fromkeys(
    [*READING, "find_channels", "place_recordings", "list_recordings"], 1
)


def run_with(snakefile, folder, audio, *words, changes=None, **options):
    config = merge(SETTINGS, {"audio": str(audio)}, changes or {})
    (folder / "settings.json").write_text(json.dumps(config))
    words = (*words, "--configfile", folder / "settings.json")
    return jobs(snakemake(folder, *words, snakefile=snakefile, **options))


@pytest.fixture(params=["alone", "module"])
def run(request, tmp_path):
    return partial(run_with, module(tmp_path) if request.param == "module" else ROOT / "Snakefile")


@pytest.fixture(scope="module")
def done(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reruns")
    ran = run_with(ROOT / "Snakefile", folder, corpus / "audio")
    assert ran == ONE_SHARD | dict.fromkeys(READING, 2)
    return folder


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({"ivector.rank": 7, "voices.band": 3}, {}),
        ({"kmeans.starts": 3}, END),
        ({"kernels.gs": "gaussian"}, END | {"embed_features": 1}),
        ({"kernels.neighbours": 7}, END | {"embed_features": 1}),
        ({"method": "fusion2"}, END | {"embed_features": 1}),
        ({"devices": 4}, END | {"embed_features": 2, "place_recordings": 1}),
        ({"ubm.components": 4}, UBM),
        ({"ubm.components": 3, "ubm.iterations": 8}, UBM),  # two values swapped
        ({"autoencoder.hidden": [17]}, ENCODER),
        ({"mfcc.filters": 30}, MFCC),
    ],
    ids=str,
)
def test_a_setting(run, done, corpus, changes, expected):
    assert run(done, corpus / "audio", "-n", changes=changes) == expected


def test_a_new_labels_file(run, done, corpus):
    assert run(done, corpus / "audio", "-n", changes={"labels": str(corpus / "labels.csv")}) == {
        "report_devices": 1
    }


@pytest.mark.parametrize("change", ["touched", "added", "removed", "replaced", "picture"])
def test_a_file(run, done, corpus, tmp_path, change):
    audio = shutil.copytree(corpus / "audio", tmp_path / "audio")
    first = min(audio.iterdir())
    if change == "removed":
        first.unlink()
    elif change == "picture":
        (audio / "a.jpg").write_bytes(b"\xff\xd8\xff\xe0")
    elif change == "touched":
        first.touch()
    else:
        soundfile.write(
            path := first if change == "replaced" else audio / "new.wav", speech(), 16000
        )
        os.utime(path, (1e9, 1e9))
    expected = {"touched": {}, "picture": {"list_recordings": 1, "report_devices": 1}}
    assert run(done, audio, "-n") == expected.get(change, ONE_SHARD)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("methods/models/gmm.py", UBM),
        ("methods/clustering/kmeans.py", END),
        ("report/templates/style.css", {"report_devices": 1}),
        ("methods/voices/dtw.py", {}),
    ],
)
def test_an_edit_to_a_library_module(run, done, corpus, tmp_path, source, expected):
    shutil.copytree(ROOT / "src/earmark", tmp_path / "earmark")
    with (tmp_path / "earmark" / source).open("a") as file:
        file.write("\nEDITED = 1\n")
    assert (
        run(done, corpus / "audio", "-n", env=os.environ | {"PYTHONPATH": str(tmp_path)})
        == expected
    )


def test_lost_metadata_and_going_back_to_an_earlier_setting(run, done, corpus, tmp_path):
    folder, clusters = shutil.copytree(done, tmp_path / "copy"), "results/devices/clusters.csv"
    shutil.rmtree(folder / ".snakemake")
    assert run(folder, corpus / "audio", "-n") == {}
    assert run(folder, corpus / "audio", changes={"devices": 2}) == END | {
        "embed_features": 2,
        "place_recordings": 1,
    }
    assert len(set(column(folder / clusters, "cluster").values())) == 2
    assert run(folder, corpus / "audio") == {"report_devices": 1}
    assert rows(folder / clusters) == rows(done / clusters)


def test_same_size_and_mtime_in_place_is_still_noticed(corpus, tmp_path):
    audio = shutil.copytree(corpus / "audio", tmp_path / "audio")
    earmark("devices", audio, "-o", tmp_path / "out")
    status = (first := min(audio.iterdir())).stat()
    first.write_bytes(max(audio.iterdir()).read_bytes())
    os.utime(first, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (
        jobs(earmark("devices", audio, "-o", tmp_path / "out", "--dry-run"))["measure_spectra"] == 1
    )


def test_every_interface_and_sharding_gives_the_same_clusters(done, corpus, tmp_path):
    from earmark import cluster_devices

    expected = rows(done / "results/devices/clusters.csv")
    earmark(
        "devices",
        corpus / "audio",
        "-o",
        tmp_path,
        "--cores",
        1,
        *sets(SETTINGS | {"shards.at_least": 1}),
    )
    assert rows(tmp_path / "devices/clusters.csv") == expected
    table = cluster_devices(corpus / "audio", config=SETTINGS | {"shards.size": 1})
    assert table.astype(str).to_dict("records") == expected
