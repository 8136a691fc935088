"""The channel method's parts, on vectors drawn from its own model and against enumeration."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from earmark.methods.channel import case as case_module
from earmark.methods.channel import cuts, sessions
from earmark.methods.channel.answer import Answer, _with_splits
from earmark.methods.channel.case import Case, leave_one_out
from earmark.methods.channel.cepstra import BANDS, filter_shape
from earmark.methods.channel.count import at_given_count
from earmark.methods.channel.evidence import Pairs
from earmark.methods.channel.spectra import HZ
from earmark.methods.channel.tree import CROWD, Tree, _partners, grow
from earmark.methods.channel.weights import Odds, shipped
from earmark.methods.clustering.metrics import accuracy, contingency

PRIORS, ODDS = shipped().priors, shipped().odds
NEVER = Odds({"gap": [0]}, [-np.inf])


def drawn(rng, covariance, count):
    return rng.multivariate_normal(np.zeros(len(covariance)), covariance, count, method="eigh")


def clips(vectors):
    return sessions.Clips(vectors + PRIORS.mean, np.full(len(vectors), 3.0), BANDS, PRIORS)


def find_sessions(vectors):
    return sessions.find_sessions(clips(vectors), ODDS).labels


def make_case(vectors, found=None, pitch=None):
    found = find_sessions(vectors) if found is None else found
    vectors = vectors + PRIORS.mean
    return Case(vectors, np.zeros(len(found)) if pitch is None else pitch, found, BANDS, PRIORS)


def posterior(case):
    tree, evidence = grow(Pairs(case))
    return tree, cuts.posterior(tree, ODDS["merger"](evidence), shipped().case_deviation, 0)


def purity(found, truth):
    return contingency(found, truth).max(axis=1).sum() / len(truth)


@given(st.integers(0, 10**6), st.integers(2, 7))
def test_the_sums_over_cuts_equal_their_enumeration(seed, leaves):
    rng, roots, children = np.random.default_rng(seed), list(range(leaves)), []
    while len(roots) > 1:
        children.append([roots.pop(rng.integers(len(roots))) for _ in range(2)])
        roots.append(leaves + len(children) - 1)
    log_odds = rng.normal(0, 2, leaves - 1)
    valid = np.array(
        [
            kept
            for kept in product([0, 1], repeat=leaves - 1)
            if all(
                child < leaves or kept[child - leaves] >= kept[merger]
                for merger, pair in enumerate(children)
                for child in pair
            )
        ]
    )
    tree = Tree(leaves, np.array(children), np.arange(leaves - 1))
    chances = tree.inside(log_odds[:, None])[0]
    expected = softmax(valid @ log_odds)
    np.testing.assert_allclose(tree.marginals(chances)[leaves:, 0], expected @ valid, atol=1e-9)
    counts = [cut.max() + 1 for cut in tree.samples(np.tile(chances, 400), rng)]
    assert np.mean(counts) == pytest.approx(leaves - expected @ valid.sum(axis=1), abs=0.35)


def test_a_shift_that_all_mergers_share_leaves_the_count_in_doubt():
    tree = Tree(21, np.c_[[0, *range(21, 40)], 1:21], np.arange(20))

    def spread(deviation):
        return np.std(
            [cut.max() for cut in cuts.posterior(tree, np.ones(20), deviation, 0).samples]
        )

    assert spread(shipped().case_deviation) > 2 * spread(0)


def test_of_two_clusters_of_one_phone_only_the_larger_is_right():
    samples = [np.zeros(3, int)] * 45 + [np.array([0, 0, 1])] * 10 + [np.arange(3)] * 45
    right = cuts.chances_right(np.array([0, 0, 1]), np.array([10, 8, 6]), samples)
    np.testing.assert_allclose(right, [1, 0.55, 0.55])


def test_of_two_strangers_in_one_cluster_neither_is_right():
    right = cuts.chances_right(np.zeros(2, int), np.ones(2), [np.arange(2), np.zeros(2, int)])
    np.testing.assert_allclose(right, 0.5)


def test_sessions_learn_how_the_cases_own_clips_vary(monkeypatch):
    rng, truth = np.random.default_rng(0), np.arange(300) // 15
    chain = drawn(rng, PRIORS.chain + PRIORS.session, 1)
    voices = drawn(rng, PRIORS.session, 20)[truth] / 2 + drawn(rng, PRIORS.clip, 300)
    words = rng.normal(size=(300, 8)) @ drawn(rng, PRIORS.chain, 8) / 5
    vectors = chain + voices + words
    learned = purity(find_sessions(vectors), truth)
    monkeypatch.setattr(sessions, "PRIOR_CLIPS", 1e9)
    assert learned > purity(find_sessions(vectors), truth) + 0.05


@pytest.mark.parametrize("sizes", [[1] * 40, [2] * 20, [1, 2, 3] * 10, [12] * 2 + [1] * 30])
def test_sessions_join_no_strangers_where_neighbours_are_few(sizes):
    rng, truth = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    phones = drawn(rng, PRIORS.chain + PRIORS.session, len(sizes))
    vectors = phones[truth] + drawn(rng, PRIORS.clip, len(truth))
    found = find_sessions(vectors)
    assert purity(found, truth) > 0.95 and found.max() < 1.3 * len(sizes)
    always = dict.fromkeys(["neighbour", "session"], Odds({"angle": [0]}, [99]))
    assert purity(sessions.find_sessions(clips(vectors), always).labels, truth) < 0.9


def test_a_doubtful_join_is_settled_by_the_one_above_it():
    joins = sessions.Joins(4, np.array([[0, 1], [4, 2], [5, 3]]), np.arange(3))
    labels, cohesion = joins.groups(np.array([0, 4, 0.5]), caution=1)
    assert labels[0] == labels[1] == labels[2] != labels[3]
    assert list(cohesion[labels[2:]]) == [4, sessions.FIRM]
    assert joins.groups(np.array([-4, 4, 0.5]), caution=1).labels.max() == 3


@pytest.mark.parametrize(("count", "joined"), [(CROWD, 1), (CROWD + 4, CROWD // 4 + 1)])
def test_a_crowd_shrinks_by_a_quarter_in_a_round_though_all_have_one_nearest(count, joined):
    cost = np.add.outer(np.arange(count), np.arange(count)) + np.diag(np.full(count, np.inf))
    np.testing.assert_array_equal(np.c_[_partners(cost)].ravel(), np.arange(2 * joined))


def crossed(rng, chains, voices, clips=4):
    """Every voice on every chain: the case, and each recording's chain."""
    chain, voice, _ = np.indices((len(chains), len(voices), clips)).reshape(3, -1)
    vectors = chains[chain] + voices[voice] + drawn(rng, PRIORS.clip, len(chain))
    return make_case(vectors, chain * len(voices) + voice, voice / len(voices)), chain


def test_a_case_teaches_its_own_voices_and_misplaced_recordings_move(monkeypatch):
    rng = np.random.default_rng(1)
    case, truth = crossed(rng, drawn(rng, PRIORS.chain, 6) / 2, drawn(rng, PRIORS.chain, 12) / 2)

    def margin():
        fit = leave_one_out(case.chain_view(truth), truth)
        return np.median(fit.other / fit.own)

    start = np.where(np.arange(len(truth)) % 12, truth, (truth + 1) % 6)
    assert accuracy(truth, case.settle(start)) > 0.98 > 0.92 > accuracy(truth, start)
    learned = margin()
    monkeypatch.setattr(case_module, "PRIOR_SESSIONS", 1e9)
    assert learned > 1.1 * margin()


@pytest.mark.parametrize("kind", ["tilt", "shape"])
def test_two_similar_phones_that_share_their_users_are_split(kind):
    rng = np.random.default_rng(2)
    chains = drawn(rng, PRIORS.chain, 4)
    response = -15 * HZ / 8000 if kind == "tilt" else 4 * np.cos(HZ / 250)
    chains[1] = chains[0] + filter_shape(response, BANDS)
    case, truth = crossed(rng, chains, drawn(rng, PRIORS.session, 20) / 2)
    joined = np.maximum(truth - 1, 0)
    before = Answer(joined, np.ones(len(truth)), np.zeros((3, 3)), np.ones(3), np.full(50, 3))
    after = _with_splits(case, before, ODDS | {"tilt": NEVER, "shape": NEVER, kind: ODDS[kind]})
    assert accuracy(truth, after.clusters) > 0.97 and np.median(after.counts) == 4
    assert 0 < after.links[0, 3] < 0.5 and after.confidence[after.clusters == 3].max() < 1


def test_a_given_count_decides_whether_sessions_are_phones():
    rng = np.random.default_rng(3)
    case, truth = crossed(rng, drawn(rng, PRIORS.chain, 3), drawn(rng, PRIORS.session, 4), 8)
    tree, found = posterior(case)
    for expected in (truth, case.sessions):
        clusters = at_given_count(case, np.arange(96), tree, found, expected.max() + 1)
        assert accuracy(expected, clusters) == 1


def test_a_rare_phone_gets_anchors_that_a_sample_would_not_give_it(monkeypatch):
    rng, truth = np.random.default_rng(4), np.repeat(range(5), [700, 700, 700, 700, 6])
    vectors = drawn(rng, PRIORS.chain, 5)[truth] + drawn(rng, PRIORS.clip, len(truth))

    def rare_purity():
        _, (found, _) = sessions.anchored_sessions(
            clips(vectors), ODDS, 100, np.random.default_rng(1)
        )
        return np.mean(truth[np.isin(found, found[truth == 4])] == 4)

    assert rare_purity() > 0.8
    monkeypatch.setattr(sessions, "ODD_SHARE", 1000)
    assert rare_purity() < 0.2


def test_the_weights_name_their_data_and_commit():
    provenance = shipped().provenance
    assert all(";" in credit for credit in provenance["data"]) and len(provenance["data"]) > 9
    assert int(provenance["commit"], 16)
