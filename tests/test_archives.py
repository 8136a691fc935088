import hashlib
import io
import json
import os
import zipfile

import numpy as np
import pytest
import soundfile

from earmark import EarmarkError, limits
from earmark.files.audio.decode import decode
from earmark.files.entry import Entry
from earmark.files.labels import read_labels
from earmark.files.listing import check_unchanged, folder_of, holds_recordings, list_files

from support import hashes, speech

SOUND = speech(0.5)


def sound(kind="WAV", gain=1):
    soundfile.write(file := io.BytesIO(), SOUND * gain, 16000, format=kind)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items() if isinstance(members, dict) else members:
            archive.writestr(name, data)
    return file.getvalue()


def listed(folder, data):
    (folder / "a.zip").write_bytes(data)
    return {entry.path: entry for entry in list_files(folder / "a.zip")}


def test_members_read_as_the_files_do_and_nothing_is_written(tmp_path):
    inner = zipped({"deep/c.flac": sound("FLAC"), "d.ogg": sound("OGG")})
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.dat").write_bytes(zipped({"x/": b"", "x/Zoë.wav": sound(), "b.zip": inner}))
    before = hashes(tmp_path)
    found = {entry.path: entry for entry in list_files(tmp_path) if not entry.reason}
    names = ["b.zip/d.ogg", "b.zip/deep/c.flac", "x/Zoë.wav"]
    assert list(found) == [f"sub/a.dat/{name}" for name in names]
    assert found["sub/a.dat/x/Zoë.wav"].sha256 == hashlib.sha256(sound()).hexdigest()
    for path in found:
        tolerance = 0.1 if path.endswith("ogg") else 1e-4
        np.testing.assert_allclose(decode(tmp_path / path)[:8000], SOUND, atol=tolerance)
    assert hashes(tmp_path) == before


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_odd_names_stay_inside_and_apart(tmp_path):
    names = ["../up.wav", "/root.wav", "w\\in.wav", "./twice.wav", "twice.wav", "twice.wav"]
    found = listed(tmp_path, zipped([(n, sound(gain=1 / i)) for i, n in enumerate(names, 1)]))
    expected = ["__/up.wav", "root.wav", "w/in.wav", "twice.wav", "twice.wav (2)", "twice.wav (3)"]
    assert set(found) == {"a.zip", *(f"a.zip/{name}" for name in expected)}
    for i, name in enumerate(expected, 1):
        np.testing.assert_allclose(decode(tmp_path / "a.zip" / name)[:], SOUND / i, atol=1e-4)


def test_utf_8_names_without_the_flag(tmp_path):
    assert "a.zip/é.wav" in listed(tmp_path, zipped({"QQ.wav": b"x"}).replace(b"QQ", "é".encode()))


def test_a_bad_member_or_archive_gets_its_reason(tmp_path):
    data = bytearray(zipped({"bad.wav": sound(), "good.wav": sound(), "locked.wav": sound()}))
    data[500] ^= 0xFF
    data[data.rfind(b"PK\1\2") + 8] |= 1
    found = listed(tmp_path, data)
    assert "damaged" in found["a.zip/bad.wav"].reason and not found["a.zip/good.wav"].reason
    assert "encrypted" in found["a.zip/locked.wav"].reason
    assert "damaged" in listed(tmp_path, data[:9000])["a.zip"].reason


def test_a_spreadsheet_is_no_archive(tmp_path):
    (entry,) = listed(tmp_path, zipped({"[Content_Types].xml": "<a/>"})).values()
    assert "document" in entry.reason and not holds_recordings(tmp_path / "a.zip")


def test_limits(tmp_path, monkeypatch):
    data = sound()
    for _ in range(4):
        data = zipped({"a.zip": data})
    assert "nested past the limit" in listed(tmp_path, data)["a.zip/a.zip/a.zip/a.zip"].reason

    monkeypatch.setattr(limits, "MAX_MEMBERS", 4)
    (entry,) = listed(tmp_path, zipped({n: zipped({"1": "", "2": ""}) for n in "ab"})).values()
    assert "limit of 4 files" in entry.reason

    monkeypatch.setattr(limits, "MAX_MEMBER_BYTES", 2**20)
    (entry,) = listed(tmp_path, zipped({n: bytes(2**20) for n in "abc"})).values()
    assert "100 times" in entry.reason
    assert "larger than" in listed(tmp_path, zipped({"x": bytes(2**20 + 1)}))["a.zip/x"].reason


def test_a_changed_member_is_noticed_and_a_touched_archive_is_not(tmp_path):
    old = listed(tmp_path, zipped({"a.wav": sound(), "b.wav": sound()}))
    known = {path: Entry(*json.loads(json.dumps(entry))) for path, entry in old.items()}
    assert list_files(tmp_path / "a.zip", known=known) == list(old.values())
    os.utime(tmp_path / "a.zip")
    check_unchanged(tmp_path, old["a.zip/b.wav"])
    (tmp_path / "a.zip").write_bytes(zipped({"a.wav": sound(), "b.wav": sound(gain=0.5)}))
    check_unchanged(tmp_path, old["a.zip/a.wav"])
    with pytest.raises(EarmarkError, match="changed"):
        check_unchanged(tmp_path, old["a.zip/b.wav"])
    assert list_files(tmp_path / "a.zip", known=known)[2].sha256 != old["a.zip/b.wav"].sha256
    np.testing.assert_allclose(decode(tmp_path / "a.zip/b.wav")[:], SOUND / 2, atol=1e-4)


def test_several_inputs_are_listed_from_the_folder_above_them(tmp_path):
    (tmp_path / "loose").mkdir()
    for name in ("loose/1.wav", "not asked for.wav"):
        (tmp_path / name).write_bytes(sound())
    (tmp_path / "a.zip").write_bytes(zipped({"2.wav": sound()}))
    inputs = [tmp_path / name for name in ("loose", "a.zip", "loose/1.wav", "a.zip")]
    assert [entry.path for entry in list_files(inputs)] == ["a.zip", "a.zip/2.wav", "loose/1.wav"]
    assert folder_of(inputs) == tmp_path


@pytest.mark.parametrize("wrapper", ["", "case/"])
def test_labels_reach_into_an_archive(tmp_path, wrapper):
    names = [f"{wrapper}p/1.wav", f"{wrapper}q/2.wav", "__MACOSX/p/._1.wav"]
    paths = list(listed(tmp_path, zipped(dict.fromkeys(names, b"x"))))
    (tmp_path / "labels.csv").write_text("path,device\np/1.wav,p\n2.WAV,q\n")
    for source in ("folders", str(tmp_path / "labels.csv")):
        found = read_labels(source, paths, tmp_path).columns
        assert found == {"device": {f"a.zip/{names[0]}": "p", f"a.zip/{names[1]}": "q"}}
