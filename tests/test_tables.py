import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark import EarmarkError
from earmark.files.labels import read_labels
from earmark.files.tables import read_table, write_table

from support import rows

PATHS = ["a/1.wav", "b/Zoë.wav", "=cmd.wav"]
EXPECTED = dict(zip(PATHS, ["NA", "007", "1e3"], strict=True))
CLEAN = "path,device\na/1.wav,NA\nb/Zoë.wav,007\n=cmd.wav,1e3\n"


def labels(folder, text, encoding="utf-8"):
    (folder / "labels.csv").write_bytes(text.encode(encoding))
    return read_labels(str(folder / "labels.csv"), PATHS, folder / "audio")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("path", "Path ").replace("device", "DEVICE"),
        "Case 17, seized phones\n\n" + CLEAN.replace("\n", ",,\n,,\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("/", "\\").replace(".wav", ".WAV").replace(",", ", "),
        CLEAN.replace("a/", "C:\\case\\audio\\a\\").replace("b/", "./b/").replace("=", "'="),
    ],
)
def test_labels_as_people_save_them(tmp_path, text, encoding):
    assert labels(tmp_path, text, encoding).columns == {"device": EXPECTED}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "a/1.wav,other\n", "line 5: 'a/1.wav' has two device labels"),
        (CLEAN.replace("device", "phone"), "no column 'device'"),
        (CLEAN + "x, y.wav,7\n", "line 5: 3 cells"),
        ("path,device\nz.wav,1\n", "'z.wav'"),
        ("", "no header row"),
    ],
)
def test_bad_labels_name_the_cause(tmp_path, text, cause):
    with pytest.raises(EarmarkError, match=re.escape(cause)):
        labels(tmp_path, text)


def test_only_a_score_needs_devices(tmp_path):
    (tmp_path / "labels.csv").write_text(CLEAN.replace("device", "Sender"), "utf-8")
    found = read_labels(str(tmp_path / "labels.csv"), PATHS, needs=None)
    assert found.columns == {"sender": EXPECTED}


def test_escape_codes_in_a_label_become_text(tmp_path):
    found = labels(tmp_path, CLEAN.replace("NA", "\x1b[2J\x9bN\N{RIGHT-TO-LEFT OVERRIDE}A"))
    assert found.columns["device"]["a/1.wav"] == r"\x1b[2J\x9bNA"


def test_a_label_without_a_file_is_named(tmp_path):
    assert "'lost.wav'" in labels(tmp_path, CLEAN + "lost.wav,9\n").notes[0]


@given(st.text("=+-@' \t\r\n\",;aé", max_size=6))
def test_any_name_survives_our_tables_and_is_no_formula(tmp_path_factory, start):
    path, name = tmp_path_factory.mktemp("table") / "t.csv", start + "x.wav"
    write_table(path, ["path", "score"], [{"path": name, "score": -1.5}])
    assert [row for _, row in read_table(path, ["path"])] == [{"path": name, "score": "-1.5"}]
    assert rows(path)[0]["path"][0] not in "=+-@ \t\r"
