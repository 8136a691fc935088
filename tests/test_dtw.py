from itertools import combinations

import numpy as np
import pytest
from dtaidistance import dtw_ndim
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from earmark import EarmarkError, dtw_distances
from earmark.methods.voices.cells import block_rows, row_cells
from earmark.methods.voices.dtw import Warper
from earmark.methods.voices.space import Space

BANDS = st.none() | st.integers(0, 6)


@st.composite
def sets_of_series(draw, most=20):
    rng, channels = (
        np.random.default_rng(draw(st.integers(0, 999))),
        draw(st.sampled_from([1, 2, 5])),
    )
    return [
        rng.normal(size=(n, channels))
        for n in draw(st.lists(st.integers(1, 14), min_size=2, max_size=most))
    ]


def algorithm_1(a, b, band):
    sums = np.full((len(a) + 1, len(b) + 1), np.inf)
    sums[0, 0] = 0
    for i, j in np.ndindex(len(a), len(b)):
        if (
            band is None
            or min(len(b) - len(a), 0) - band <= j - i <= max(len(b) - len(a), 0) + band
        ):
            sums[i + 1, j + 1] = np.linalg.norm(a[i] - b[j]) + min(
                sums[i, j], sums[i, j + 1], sums[i + 1, j]
            )
    return sums[-1, -1]


@given(sets_of_series(11), BANDS)
def test_equals_a_naive_algorithm_1(series, band):
    expected = [algorithm_1(a, b, band) for a, b in combinations(series, 2)]
    np.testing.assert_allclose(dtw_distances(series, band=band), expected, rtol=1e-12)


@given(sets_of_series(), BANDS)
def test_squared_cost_equals_dtaidistance(series, band):
    window = None if band is None else band + 1
    expected = [
        dtw_ndim.distance_fast(a, b, window=window, use_pruning=False)
        for a, b in combinations(series, 2)
    ]
    np.testing.assert_allclose(dtw_distances(series, "squared", band), expected, rtol=1e-12)


@given(sets_of_series(), BANDS, st.integers(1, 25))
def test_blocks_and_rectangles_equal_the_whole(series, band, parts):
    series.sort(key=len)
    space, lengths = Space("dtw", band, False, False, 4), np.array(list(map(len, series)))
    spans = [block_rows(lengths, band, part, parts) for part in range(parts)]
    blocks = [space.warped_rows(series[first:], last - first) for first, last in spans]
    whole = dtw_distances(series, band=band)
    np.testing.assert_array_equal(np.concatenate(blocks), whole)
    np.testing.assert_allclose(
        Warper(band=band).between(series[::-1], series)[::-1], squareform(whole)
    )
    assert row_cells(lengths, None).sum() == sum(a * b for a, b in combinations(lengths, 2))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("euclidean", {}),
        ("manhattan", {"metric": "cityblock"}),
        ("canberra", {"metric": "canberra"}),
        ("minkowski7", {"metric": "minkowski", "p": 7}),
    ],
)
def test_lockstep_distances_match_scipy(name, options):
    cube = np.random.default_rng(0).normal(size=(7, 6, 2))
    found = Space(name, None, False, True, 6).condensed(list(cube))
    np.testing.assert_allclose(found, pdist(cube.reshape(7, 12), **options))


@pytest.mark.parametrize(
    "series", [[[1, np.nan], [1, 2]], [[], [1]], [np.ones((3, 2)), np.ones((3, 3))], [["a"], [1]]]
)
def test_bad_series_are_refused(series):
    with pytest.raises(EarmarkError):
        dtw_distances(series)
