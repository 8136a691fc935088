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
