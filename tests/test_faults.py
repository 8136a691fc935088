import os
import resource
import shutil
import signal
import subprocess
import time

import pytest

from earmark import cluster_devices
from earmark.files.folder import claimed

from support import command, earmark, hashes, rows

CLUSTERS = "devices/clusters.csv"


@pytest.fixture(scope="module")
def undisturbed(corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    earmark("devices", corpus / "audio", "-o", out)
    return out


def start_until(audio, out, pattern):
    process = subprocess.Popen(
        command("devices", audio, "-o", out),
        start_new_session=True,
        stderr=subprocess.PIPE,
        text=True,
    )
    while not list(out.glob(pattern)):
        assert process.poll() is None
        time.sleep(0.005)
    return process


@pytest.mark.parametrize(
    "moment", ["work/logs/*", "work/find_channels/*.npz", "work/tmp/*/devices/clusters.csv"]
)
def test_a_killed_run_finishes_by_the_same_command(corpus, undisturbed, tmp_path, moment):
    process = start_until(corpus / "audio", tmp_path, moment)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert not (tmp_path / CLUSTERS).exists()
    earmark("devices", corpus / "audio", "-o", tmp_path)
    assert rows(tmp_path / CLUSTERS) == rows(undisturbed / CLUSTERS)


def test_a_second_run_is_refused_and_damages_nothing(corpus, undisturbed):
    before = hashes(undisturbed)
    with claimed(undisturbed):
        assert "Another run" in earmark(
            "devices", corpus / "audio", "-o", undisturbed, "--devices", 2, status=2
        )
    assert hashes(undisturbed) == before


def test_no_room_to_write_is_said_plainly_and_the_run_goes_on_later(corpus, undisturbed, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    assert "disk is full" in earmark(
        "devices", corpus / "audio", "-o", tmp_path, status=1, preexec_fn=limit
    )
    assert not (tmp_path / CLUSTERS).exists()
    earmark("devices", corpus / "audio", "-o", tmp_path)
    assert rows(tmp_path / CLUSTERS) == rows(undisturbed / CLUSTERS)


@pytest.mark.parametrize("moment", ["work/plan.json", "work/find_channels/*.npz"])
def test_an_input_that_changes_during_the_run_is_noticed(corpus, tmp_path, moment):
    audio = shutil.copytree(corpus / "audio", tmp_path / "audio")
    process = start_until(audio, tmp_path / "out", moment)
    shutil.copy(max(audio.iterdir()), min(audio.iterdir()))
    assert "changed or vanished" in process.communicate()[1]
    assert process.returncode == 2 and not (tmp_path / "out" / CLUSTERS).exists()


def test_a_failed_run_sets_earlier_results_aside(corpus, undisturbed, tmp_path, monkeypatch):
    out = shutil.copytree(undisturbed, tmp_path / "out")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("earmark.steps.channel.place_recordings", lambda **_: 1 / 0)
        cluster_devices(corpus / "audio", 2, out=out)
    assert not list((out / "devices").iterdir())
    assert rows(out / "outdated" / CLUSTERS) == rows(undisturbed / CLUSTERS)
    cluster_devices(corpus / "audio", out=out)
    assert rows(out / CLUSTERS) == rows(undisturbed / CLUSTERS) and not (out / "outdated").exists()


def test_an_unreadable_file_is_skipped(corpus, tmp_path, monkeypatch):
    victim, real = min((corpus / "audio").iterdir()), type(tmp_path).open

    def refuse(path, *words, **options):  # permissions do not stop root, as whom CI runs
        if path == victim:
            raise PermissionError(13, "Permission denied")
        return real(path, *words, **options)

    monkeypatch.setattr(type(tmp_path), "open", refuse)
    assert len(cluster_devices(corpus / "audio", out=tmp_path)) == 35
    assert rows(tmp_path / "recordings.csv")[0]["reason"] == "unreadable: Permission denied"
