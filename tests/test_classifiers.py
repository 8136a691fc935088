import json

import numpy as np
import pytest
import pywt
from sklearn.datasets import load_wine
from sklearn.metrics import precision_recall_fscore_support
from sklearn.utils.estimator_checks import check_estimator

from earmark import C45Classifier, RipperClassifier, ScorecardClassifier
from earmark.methods.classifiers.evaluation import cross_validate, measures
from earmark.methods.classifiers.representations import represent
from earmark.methods.classifiers.rules import RuleSet
from earmark.methods.classifiers.tree import grow_tree, pessimistic_errors

MODELS = [C45Classifier(), RipperClassifier(), ScorecardClassifier(max_rules=12)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", MODELS, ids=str)
def test_follows_scikit_learn(model):
    results = check_estimator(model, on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_learns_wine_and_its_rules_survive_json(model):
    table, codes = load_wine(return_X_y=True)
    assert cross_validate(model.learn, table, codes, 10, 0)["accuracy"] > 87
    rules = model.fit(table, codes).rules_
    restored = RuleSet.from_plain(**json.loads(json.dumps(vars(rules))))
    np.testing.assert_array_equal(restored.probabilities(table), model.predict_proba(table))
    assert len(rules.rules) <= 12


def test_cross_validation_finds_nothing_in_noise():
    rng = np.random.default_rng(0)
    assert (
        cross_validate(grow_tree, rng.normal(size=(200, 30)), np.arange(200) % 2, 10, 0)["accuracy"]
        < 62
    )


def test_c45_prefers_gain_ratio_to_gain():
    codes = np.repeat([1, 0], 50)
    balanced = np.repeat([1, 0, 1, 0], [41, 9, 9, 41])  # gain 0.32, ratio 0.32
    pure = np.repeat([1, 0], [24, 76])  # gain 0.30, ratio 0.37
    weak = np.repeat([1, 0, 1, 0], [30, 20, 20, 30])
    tree = C45Classifier().fit(np.column_stack([balanced, pure, weak]), codes)
    assert tree.rules_.rules[0].conditions[0].feature == 1


def test_c45_prunes_by_quinlans_bound():
    # The worked example in Quinlan's book: U(0, 6) = 0.206 and U(0, 9) = 0.143 at 25%.
    assert [round(pessimistic_errors(n, 0, 0.25) / n, 3) for n in (6, 9, 1)] == [0.206, 0.143, 0.75]
    rng = np.random.default_rng(0)
    table = rng.integers(0, 2, (400, 8))
    codes = table[:, 0] ^ (rng.random(400) < 0.1)
    assert (
        len(C45Classifier().fit(table, codes).rules_.rules)
        == 2
        < len(C45Classifier(prune=False).fit(table, codes).rules_.rules)
    )


def test_ripper_finds_planted_rules_rarest_class_first():
    table = np.random.default_rng(0).integers(0, 4, (600, 4))
    codes = np.select([(table[:, 0] == 3) & (table[:, 1] == 0), table[:, 2] == 3], [0, 1], 2)
    words = RipperClassifier().fit(table, codes).rules_.words("abcd", "XYZ")
    assert "THEN X" in words[0] and "THEN Y" in words[1]
    assert "a > 2.5" in words[0] and "b <= 0.5" in words[0] and words[1].startswith("IF c > 2.5\n")
    assert len(words) == 3 and words[2].startswith("OTHERWISE Z")


def test_haar_equals_pywavelets_and_names_its_spans():
    series = np.random.default_rng(0).normal(size=(60, 1))
    table, names = represent([series], "haar", 60)
    np.testing.assert_allclose(table[0], np.concatenate(pywt.wavedec(series[:, 0], "haar")))
    assert table[0, names.index("Haar D2.3 (fall, steps 9-12)")] == pytest.approx(
        (series[8:10].sum() - series[10:12].sum()) / 2
    )


def test_the_six_measures_on_a_case_worked_by_hand():
    predicted = np.array([[1, 0], [0.4, 0.6], [0, 1], [1, 0]])
    found = measures(np.array([0, 0, 1, 1]), predicted, np.full((4, 2), 0.5))
    assert found == {
        "accuracy": 50,
        "rrse": 116.62,
        "coverage": 75,
        "precision": 50,
        "recall": 50,
        "f_score": 50,
    }


def test_weighted_measures_match_scikit_learn():
    rng = np.random.default_rng(0)
    codes, predicted = rng.integers(4, size=60), rng.dirichlet([1, 1, 1, 0.01, 1], 60)
    found = measures(codes, predicted, np.full((60, 5), 0.2))
    expected = precision_recall_fscore_support(
        codes, predicted.argmax(axis=1), average="weighted", zero_division=0
    )
    assert [found[name] / 100 for name in ("precision", "recall", "f_score")] == pytest.approx(
        expected[:3], abs=1e-4
    )


def test_a_tree_that_is_cut_back_keeps_its_most_useful_tests():
    codes = np.repeat([0, 1, 2, 3], [40, 4, 30, 20])
    table = codes[:, None] + np.random.default_rng(0).uniform(0, 0.5, (94, 1))
    assert C45Classifier().fit(table, codes).score(table, codes) == 1
    small = C45Classifier(max_leaves=3).fit(table, codes)
    assert sum(sum(rule.values) for rule in small.rules_.rules) == 94
    assert small.rules_.fired(table).sum(axis=1).tolist() == [1] * 94
    assert set(small.predict(table)) == {0, 2, 3}
