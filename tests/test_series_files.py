import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark import EarmarkError
from earmark.files.series.read import read_series
from earmark.files.series.ts import write_ts

from support import DATA, needs_data

VALUES = np.random.default_rng(0).normal(size=(6, 8)).round(3)
LABELS = list("121212")
BLOCKS = [
    np.cumsum(np.random.default_rng(n).normal(size=(n + 7, 3)), axis=0).round(3) for n in range(6)
]


def lines(table, separator=" "):
    return [separator.join(map(str, row)) for row in table]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(text, name="a.csv", encoding="utf-8", **options):
        path = tmp_path_factory.mktemp("series") / name
        path.write_bytes(
            (text if isinstance(text, str) else "\n".join(text) + "\n").encode(encoding)
        )
        return read_series([path], **options)

    return read


@given(
    st.sampled_from([",", ";", "\t", " ", ", "]),
    st.sampled_from(["first", "last", None]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sets(st.sampled_from(["header", "title", "gap", "comma"])),
)
def test_a_table_reads_the_same_however_it_is_saved(read, separator, label, encoding, end, habits):
    def with_label(cells, value):
        return {"first": [value, *cells], "last": [*cells, value], None: list(cells)}[label]

    text = lines([with_label(*pair) for pair in zip(VALUES, LABELS, strict=True)], separator)
    if "comma" in habits and separator in ";\t":
        text = [line.replace(".", ",") for line in text]
    text[3:3] = [""] * ("gap" in habits)
    text[:0] = lines([with_label([f"T{i}" for i in range(8)], "Class")], separator) * (
        "header" in habits
    )
    text[:0] = ["Exported voiceprints", ""] * ("title" in habits)
    found = read(end.join(text), encoding=encoding)
    np.testing.assert_array_equal(np.array(found.series)[..., 0], VALUES)
    assert found.labels == (LABELS if label else [""] * 6)


@given(st.lists(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=5), min_size=1, max_size=4))
def test_ts_round_trip(tmp_path_factory, values):
    series, path = (
        [np.column_stack([one, one[::-1]]) for one in values],
        tmp_path_factory.mktemp("ts") / "a.ts",
    )
    write_ts(path, series, ["NA"] * len(series))
    found = read_series([path])
    assert [one.tolist() for one in found.series] == [one.tolist() for one in series]
    assert set(found.labels) == {"NA"}


@given(st.text('01.,;\t -ea\n"@:', max_size=60))
def test_any_text_gives_series_or_a_message(read, text):
    try:
        found = read(text)
    except EarmarkError as error:
        assert "a.csv" in str(error)
    else:
        assert all(one.ndim == 2 and np.isfinite(one).all() for one in found.series)


@pytest.mark.parametrize("ending", ["", "1.0 1.0 1.0", "1.0 1.0 1.0\n"])
def test_both_block_layouts(read, ending):
    found = read([line for block in BLOCKS for line in [*lines(block), ending]], "ae.train")
    assert [one.tolist() for one in found.series] == [one.tolist() for one in BLOCKS]


@pytest.mark.parametrize(
    "row",
    [
        "0.5 0.25 1.5",
        "0.5 " * 4 + "oops" + " 0.5" * 3,
        "0.5 " * 4 + "NaN" + " 0.5" * 3,
        "NaN " + "0.5 " * 7,
        "0.5 " * 9,
    ],
)
@pytest.mark.parametrize("line", [1, 4, 7])
def test_a_bad_row_is_named_by_file_and_line(read, row, line):
    text = lines(VALUES)
    text.insert(line - 1, row)
    with pytest.raises(EarmarkError, match=rf"a\.txt, line {line}\b"):
        read(text, "a.txt")


def test_a_total_row_typeset_minus_and_shuffled_steps(read):
    found = read(["label,t2,t1,t3", "a,0.5,\N{MINUS SIGN}1.5,1", "b,2.5,3.5,1", "Total,3,2,2"])
    assert [one[:, 0].tolist() for one in found.series] == [[-1.5, 0.5, 1], [3.5, 2.5, 1]]


def test_whole_numbers_that_may_be_labels_are_not_guessed(read):
    table = np.column_stack([np.arange(12) % 2, np.random.default_rng(0).integers(0, 99, (12, 6))])
    with pytest.raises(EarmarkError, match="label_column"):
        read(lines(table, ","))
    assert read(lines(table, ","), label_column="first").series[0].shape == (6, 1)


@needs_data
@pytest.mark.parametrize(
    ("name", "count", "channels", "labels"),
    [
        ("japanese_vowels", 640, 12, 9),
        ("japanese_vowels_ts", 640, 12, 9),
        ("japanese_vowels_marker_rows", 270, 12, 0),
        ("synthetic_control", 600, 1, 0),
        ("synthetic_control_ucr", 600, 1, 6),
    ],
)
def test_the_archives_files(name, count, channels, labels):
    found = read_series(sorted((DATA / "series" / name).iterdir()))
    assert (len(found.series), found.series[0].shape[1], len(set(found.labels) - {""})) == (
        count,
        channels,
        labels,
    )


def flat(found):
    return [one[:, 0].tolist() for one in found.series]


ARFF = """% A comment
@RELATION r
@attribute 'the name' string
@attribute t1 numeric
@attribute t2 REAL
@attribute kind{1,9}
@DATA
'a, b',0.5,1.5,1
c, 2.5, ?, 9
"""
AB = [[0.5, 1.5, 0.25], [2.5, -1, 3.5]]
ROWS = "0.5,1.5,0.25", "2.5,-1,3.5"


@pytest.mark.parametrize(
    ("text", "ids", "series", "labels", "note"),
    [
        ("id,0,10,20\na,{}\nb,{}", "ab", AB, "", "header"),
        ("label,1990,1995,2005\na,{}\nb,{}", "12", AB, "ab", "header"),
        (",0.0,0.1,0.2\na,{}\nb,{}", "ab", AB, "", "header"),
        ("0,1,2\n{}\n{}", "12", AB, "", "header"),
        ("t1,t2,t3\na,{}\nb,{}", "ab", AB, "", None),
        ("#,t1,t2,t3\n7,{}\n9,{}", "79", AB, "", None),
        ("speaker_id,label,t1,t2,t3\n7,a,{}\n9,a,{}", "79", AB, "aa", None),
        ("subject,label,p,q,r\n7,a,{}\n9,a,{}", "79", AB, "aa", "'subject' is taken for ids"),
        ("label,weight,t1,t2,t3\na,7.5,{}\nb,6.5,{}", "12", AB, "ab", "'weight' is left out"),
        ("t1,t2,t3,target\n{},0.7\n{},0.1", "12", AB, "", "'target' is left out"),
        ("x,y,z\n{}\n{}", "12", AB, "", None),
        ("f1,f2,pitch\n{}\n{}", "12", AB, "", None),
        ("Case 17\n# checked\nid,t1,t2,t3\na,{}\nb,{}", "ab", AB, "", "line 1 left out as a title"),
        ("a,{}\nb,{}\nMean,1.5,0.25,1.88", "ab", AB, "", "line 3 left out as a total"),
        ("t1\tt2\tt3\n12\t15\t19\n14\t13\t18", "12", [[12, 15, 19], [14, 13, 18]], "", None),
        ("1\t0.5\tNaN\tNaN\n1\t2.5\t1.5\tNaN\n2\t1.5\t1\t0", "123", None, "112", "labels"),
        ("0,1,0\n1,1,1\n1,0,0\n1,1,1", "1234", [[0, 1, 0], [1] * 3, [1, 0, 0], [1] * 3], "", None),
        ("@targetLabel true\n@data\n{}:0.7\n{}:0.1", "12", AB, "", "regression"),
        ("@classLabel true\n@data\n{}:\x1b\n{}:b", "12", AB, [r"\x1b", "b"], None),
        (ARFF, ["a, b", "c"], [[0.5, 1.5], [2.5]], "19", None),
    ],
)
def test_each_row_and_column_is_data_or_accounted_for(read, text, ids, series, labels, note):
    found = read(text.format(*ROWS) if "{}" in text else text, "a.tsv" if "\t" in text else "a.csv")
    assert found.ids == list(ids) and found.labels == (list(labels) or [""] * len(ids))
    assert flat(found) == (series or [[0.5], [2.5, 1.5], [1.5, 1, 0]])
    assert note in found.notes[0] if note else not found.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,1.5\nb,1,2,3,4,0.5\nc,1,3,2,4,0.5", "line 1: 2 cells"),
        ("id,t1,t2,t3\na,1.5\nb,{}\nc,{}", "line 2: 2 cells"),
        ("a,?,?,1.5\nb,{}\nc,{}", "line 1: '?' is not a number"),
        ("0,0.1,0.2,0.3\n1,{}\n0.5,{}", "line 1: these evenly rising"),
        ("a,{}\nb,{}\nmean,7.5,8.5,9.5", "line 3: the row 'mean'"),
        ("12\t15\t19\n14\t13\t18", "column 1 may be labels or data"),
        (ARFF + "d,1,1\n", "line 10: 3 values for 4"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(read, text, message):
    with pytest.raises(EarmarkError, match=re.escape(message)):
        read(text.format(*ROWS) if "{}" in text else text, "a.tsv" if "\t" in text else "a.csv")


def test_arff_with_channels(read):
    head = "@relation r\n@attribute in relational\n@attribute a numeric\n@attribute b numeric\n"
    found = read(head + "@end in\n@attribute c {x,y}\n@data\n'1,2\\n3,4',x\n\"5,?\\n6,?\",y\n")
    assert [one.tolist() for one in found.series] == [[[1, 3], [2, 4]], [[5, 6]]]
    assert found.labels == ["x", "y"]


def test_thousands_of_columns(read):
    table = np.random.default_rng(0).normal(size=(3, 8000))
    np.testing.assert_array_equal(flat(read(lines(table, ","))), table)
