"""Machines as clusters have them: odd paths, no locks, no home, too little memory."""

import errno
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

from earmark import EarmarkError, cluster_devices
from earmark.errors import explain
from earmark.files import folder, lock

from support import ROOT, TINY, command, earmark, rows, sets


def test_a_space_in_the_path_of_python_and_a_home_that_cannot_be_written(corpus, tmp_path):
    (tmp_path / "my env").symlink_to(sys.prefix)
    (tmp_path / "home").touch()  # permissions do not stop root, as whom CI runs
    env = {name: value for name, value in os.environ.items() if name != "XDG_CACHE_HOME"}
    words = command("devices", corpus / "audio", "-o", tmp_path / "out")[1:]
    done = subprocess.run(
        [tmp_path / "my env/bin/python", *words], env=env | {"HOME": str(tmp_path / "home")}
    )
    assert done.returncode == 0 and len(rows(tmp_path / "out/devices/clusters.csv")) == 36


@pytest.fixture(params=[errno.ENOLCK, errno.ENOSYS])
def no_flock(request, monkeypatch):
    def refuse(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr("fcntl.flock", refuse)


def test_without_flock_a_second_run_is_refused_until_the_first_ends(no_flock, tmp_path):
    with folder.claimed(tmp_path), pytest.raises(EarmarkError, match="Another run"):
        folder.claimed(tmp_path).__enter__()
    with folder.claimed(tmp_path):
        pass


def test_without_flock_the_lock_of_a_killed_run_clears(no_flock, tmp_path):
    lease, ended = tmp_path / "lock.lease", subprocess.Popen(["true"])
    ended.wait()
    lease.write_text(f"{socket.gethostname()} {ended.pid}")
    with lock.locked(tmp_path / "lock"):
        assert lease.read_text().endswith(f" {os.getpid()}")
    lease.write_text("another-node 1")
    with pytest.raises(BlockingIOError):
        lock.locked(tmp_path / "lock").__enter__()
    os.utime(lease, (0, time.time() - lock.LEASE_SECONDS - 1))
    with lock.locked(tmp_path / "lock"):
        assert lease.read_text().endswith(f" {os.getpid()}")


@pytest.mark.parametrize("code", [errno.EROFS, errno.EACCES])
def test_a_read_only_output_folder_gets_one_line(corpus, tmp_path, monkeypatch, code):
    def refuse(*_, **__):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(type(tmp_path), "mkdir", refuse)
    with pytest.raises(EarmarkError, match=f"^Cannot write to .*: {os.strerror(code)}.$"):
        cluster_devices(corpus / "audio", out=tmp_path)


def own_feature(tmp_path, line):
    (tmp_path / "own.py").write_text(f"import os, time\ndef feature(samples, rate):\n    {line}\n")
    return sets({"method": "own", "features.own.function": f"{tmp_path}/own.py:feature"})


def without_progress(said):
    return [line for line in said.splitlines() if not line.startswith("[")]


def test_ctrl_c_gets_one_line(corpus, tmp_path):
    slow = own_feature(tmp_path, f"open('{tmp_path}/begun', 'w'); time.sleep(60)")
    process = subprocess.Popen(
        command("devices", corpus / "audio", "-o", tmp_path / "out", *slow),
        start_new_session=True,
        stderr=subprocess.PIPE,
        text=True,
    )
    while not (tmp_path / "begun").exists():
        assert process.poll() is None
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGINT)
    (line,) = without_progress(process.communicate(timeout=30)[1])
    assert line.startswith("Error: Interrupted.") and process.returncode == 1


@pytest.mark.parametrize("line", ["bytearray(2**60)", "os.kill(os.getpid(), 9)"])
def test_too_little_memory_gets_one_line(corpus, tmp_path, line):
    words = ("devices", corpus / "audio", "-o", tmp_path / "out", *own_feature(tmp_path, line))
    (said,) = without_progress(earmark(*words, status=1))
    assert "Out of memory" in said


def test_a_library_that_cannot_be_loaded_for_memory_is_no_import_error():
    assert "Out of memory" in explain(ImportError("a.so: failed to map segment from it"))[1]


def test_a_gpu_that_is_asked_for_and_absent_is_an_error(corpus, monkeypatch):
    monkeypatch.setattr("earmark.methods.models.autoencoder.has_gpu", lambda: False)
    with pytest.raises(EarmarkError, match="GPU was asked for"):
        cluster_devices(corpus / "audio", 3, method="dbf", config=TINY | {"resources.gpus": 1})


def test_the_manuals_slurm_command_is_understood(corpus, tmp_path):
    line = re.search(
        r"^earmark (.*--profile slurm.*)$", (ROOT / "docs/cluster.md").read_text(), re.M
    )
    places = {"AUDIO_DIR": corpus / "audio", "OUT": tmp_path / "out"}
    if not find_spec("snakemake_executor_plugin_slurm"):
        places["slurm"] = "local"
    said = earmark(*(places.get(word, word) for word in shlex.split(line[1])), "--dry-run")
    assert "slurm_account=ACCOUNT" in said and "slurm_partition=PARTITION" in said


def test_a_crash_in_a_library_gets_one_line(corpus, tmp_path):
    words = ("devices", corpus / "audio", "-o", tmp_path / "out")
    said = earmark(*words, *own_feature(tmp_path, "os._exit(7)"), status=1)
    (line,) = without_progress(said)
    assert "status 7" in line and "apply_own_feature" in line
