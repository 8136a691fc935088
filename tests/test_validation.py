import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lir.algorithms.bayeserror import elub

from earmark.casework.validation import BOUND_STEP, Trials, empirical_bound, fit_ratios


def lir_bounds(logs, same):
    return elub(logs.copy(), same.astype(int))


def bounds(logs, same, repeats=1):
    return -empirical_bound(-logs, ~same, repeats), empirical_bound(logs, same, repeats)


@given(st.integers(0, 999), st.integers(5, 300), st.integers(5, 900), st.floats(0, 4))
def test_the_bounds_are_those_of_lir(seed, matches, others, gap):
    same = np.arange(matches + others) < matches
    logs = np.random.default_rng(seed).normal(np.where(same, gap, -gap), 1.5)
    assert bounds(logs, same) == pytest.approx(lir_bounds(logs, same), abs=1.01 * BOUND_STEP)


def test_the_bound_is_the_first_crossing():
    """A tenth of the other phones reach 100; above that the ratios would pay again."""
    logs = np.repeat([4.0, 2.0, -3.0], [1000, 1000, 9000])
    same = np.arange(len(logs)) < 1000
    assert empirical_bound(logs, same) == pytest.approx(lir_bounds(logs, same)[1]) == 0.99


def test_pooled_repeats_do_not_widen_the_bounds():
    same = np.arange(240) < 40
    scores = np.random.default_rng(0).normal(np.where(same, 40, -40), 25)
    logs = scores / 10
    assert bounds(np.tile(logs, 6), np.tile(same, 6), 6) == bounds(logs, same)
    once = fit_ratios(Trials(scores, same), 100)
    pooled = fit_ratios(Trials(np.tile(scores, 6), np.tile(same, 6)), 100, 6)
    assert (pooled.lowest, pooled.highest) == pytest.approx((once.lowest, once.highest), abs=0.1)
