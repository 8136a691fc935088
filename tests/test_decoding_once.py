"""A case takes spectra, voiceprints and excerpts from one decoding, with the same results."""

import re
from collections import Counter

import pytest
import soundfile

from earmark import cluster_devices, examine_case, group_voices
from earmark.files.audio import recordings
from earmark.report import player
from earmark.workflow.planning import case, inputs

from support import jobs, rows, snakemake

CASE = {"shards.at_least": 1}


@pytest.fixture(scope="module")
def notes(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    for path in sorted((corpus / "audio").iterdir())[:24]:
        soundfile.write(folder / f"{path.stem}.ogg", *soundfile.read(path))
    return folder


@pytest.fixture
def decoded(monkeypatch):
    """How often each file was decoded, but for the planner's search for two that hold speech."""
    counts, decode = Counter(), recordings.decode

    def counting(path):
        counts[path.name] += 1
        return decode(path)

    monkeypatch.setattr(case, "has_voices", lambda _: True)
    for module in (recordings, player):
        monkeypatch.setattr(module, "decode", counting)
    return counts


def sounds(report):
    return re.findall(r"data:audio/flac;base64,[\w+/=]+", report.read_text("utf-8"))


def test_a_case_decodes_each_file_once_and_equals_the_commands_apart(
    notes, decoded, tmp_path, monkeypatch
):
    examine_case(notes, out=tmp_path / "case", config=CASE)
    assert decoded == {path.name: 1 for path in notes.iterdir()}
    monkeypatch.setattr(inputs, "MOST_KEPT", 0)
    group_voices(notes, out=tmp_path / "apart", config=CASE)
    cluster_devices(notes, out=tmp_path / "apart", config=CASE)
    assert min(decoded.values()) == 3 < max(decoded.values())
    for part, table in (("devices", "clusters.csv"), ("voices", "groups.csv")):
        ours, theirs = (tmp_path / name / part for name in ("case", "apart"))
        assert rows(ours / table) == rows(theirs / table)
        assert sounds(ours / "report.html") == sounds(theirs / "report.html") != []


def test_voiceprints_of_other_code_are_not_taken(notes, decoded, tmp_path, monkeypatch):
    examine_case(notes, out=tmp_path, config=CASE)
    monkeypatch.setattr(case, "voiceprint_code", lambda _: "edited")
    examine_case(notes, out=tmp_path, config=CASE)
    assert set(decoded.values()) == {2}


def test_voices_and_case_share_their_steps(notes, tmp_path):
    config = ("--config", f"audio={notes}")
    group_voices(notes, out=tmp_path / "results")
    ran = jobs(snakemake(tmp_path, "case", *config))
    assert "measure_spectra" in ran and not {"take_voiceprints", "report_voices"} & set(ran)
    assert jobs(snakemake(tmp_path, "voices", "-n", *config)) == {"list_recordings": 1}
