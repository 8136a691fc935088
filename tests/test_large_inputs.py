"""What keeps a large corpus in little memory, and tells how long it will take."""

import io
import re
import shutil
from contextlib import closing, nullcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark import EarmarkError, cluster_devices, progress
from earmark.files.audio import recordings
from earmark.files.bundle import Shards, save
from earmark.methods.channel import copies, spectra
from earmark.steps import measures
from earmark.workflow import local
from earmark.workflow.run import Run
from earmark.workflow.step import Step
from earmark.workflow.worker import Worker

from support import ROOT, snakemake, speech


def test_spectra_left_on_disk_give_the_same_results(field, tmp_path, monkeypatch):
    settings = {"shards.size": 40, "report.clips": 0}
    whole = cluster_devices(field / "audio", config=settings, out=tmp_path / "whole")
    monkeypatch.setattr(measures, "MOST_IN_MEMORY", 0)
    monkeypatch.setattr(measures, "read_measures", None)
    lean = cluster_devices(field / "audio", config=settings, out=tmp_path / "lean")
    assert whole["cluster"].equals(lean["cluster"]) and whole["cluster"].nunique() > 3
    np.testing.assert_allclose(whole["confidence"], lean["confidence"], atol=0.002)
    one, other = (np.load(tmp_path / x / "devices/model/arrays.npz") for x in ("whole", "lean"))
    np.testing.assert_allclose(one["variances"], other["variances"], rtol=1e-3)


def test_the_api_decodes_much_audio_in_other_processes(corpus, tmp_path, monkeypatch):
    expected = cluster_devices(audio := shutil.copytree(corpus / "audio", tmp_path / "audio"))
    monkeypatch.setattr(local, "WORTH_A_WORKER", 0)
    monkeypatch.setattr(recordings, "decode", None)
    assert cluster_devices(audio, cores=2).equals(expected)
    monkeypatch.setattr(
        Run, "expect", lambda *x, do=Run.expect: min(audio.iterdir()).unlink() or do(*x)
    )
    with pytest.raises(EarmarkError, match="vanished during the run"):
        cluster_devices(audio, cores=2)


@pytest.fixture(scope="module")
def squares(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    for name, numbers in enumerate([[5, 0, 3], [], [1, 6], [4, 2]]):
        save(folder / str(name), {"keys": list(map(str, numbers)), "x": np.array(numbers) ** 2})
    return Shards(sorted(folder.iterdir()))


@given(st.lists(st.integers(0, 6), unique=True))
def test_any_rows_of_the_shards_in_any_order(squares, chosen):
    found = squares.apply(np.negative, ["x"], np.array(chosen, int))
    assert found.tolist() == [-(number**2) for number in chosen]


@pytest.mark.parametrize("block", [1, 7, 1000])
def test_copies_are_found_across_blocks(monkeypatch, block):
    monkeypatch.setattr(copies, "BLOCK", block)
    truth = np.r_[:9, 3, 3, 8, 0]
    heard = [spectra.measure(speech(1, seed)) for seed in range(9)]
    assert copies.originals(spectra.stack(heard).take(truth)).tolist() == truth.tolist()


@pytest.mark.parametrize("length", [100, 2048, 2049, 2688, 2689, 16000])
def test_the_bass_spectrum_equals_a_whole_fft(length):
    samples = speech(1)[:length]
    padded = np.pad(samples.astype(float), (0, 2048))
    frames = [padded[at : at + 2048] for at in range(0, max(length - 2048, 1), 640)]
    expected = abs(np.fft.rfft(frames * np.hanning(2048))[:, :48])
    found = np.sqrt(spectra._bass_power(samples))
    np.testing.assert_allclose(found, expected, atol=1e-5 * expected.max())


def test_the_time_left_follows_the_pace_so_far(monkeypatch):
    now, said = [0.0], io.StringIO()
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    for _ in progress.Progress("read", 100, said).over(range(100)):
        now[0] += 2
    lines = said.getvalue().splitlines()
    assert lines[0] == "read: 3%, about 3 min left" and len(lines) == 33
    assert lines[-2] == "read: 96%, about 8 s left"


def test_the_api_and_snakemake_tell_a_steps_progress(corpus, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(progress, "INTERVAL", 0)
    cluster_devices(corpus / "audio")
    said = capsys.readouterr().err
    assert "hash files: " in said and said.count("measure spectra: ") > 30
    lines = [
        "from earmark import progress",
        "progress.INTERVAL = 0",
        f"include: '{ROOT}/Snakefile'",
    ]
    (user := tmp_path / "user.smk").write_text("\n".join([*lines, ""]))
    said = snakemake(tmp_path, "devices", "--config", f"audio={corpus / 'audio'}", snakefile=user)
    assert re.search(r"measure spectra: \d+%, about \d+ s left", said)


def test_a_forked_job_tells_how_far_it_is(tmp_path, monkeypatch):
    lines = [
        "from earmark import progress",
        "progress.INTERVAL = 0",
        "def count():",
        "    return {'parts': list(progress.Progress('count', 4).over(range(4)))}",
    ]
    (tmp_path / "counter.py").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(tmp_path)
    step, shares = Step("rule", "key", "counter.count", {}, {}, ["x"], False, False, [], 1, 0), []
    job = {"step": vars(step), "out": str(tmp_path), "log": str(tmp_path / "log"), "threads": 1}
    with closing(Worker([])) as worker:
        assert worker.run(nullcontext, shares.append, str(tmp_path), **job) == 0
    assert shares == [0.25, 0.5, 0.75]
