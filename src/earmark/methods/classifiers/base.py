"""scikit-learn's conventions for a classifier that learns a `RuleSet`."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from earmark.methods.classifiers.rules import RuleSet


class RuleClassifier(ClassifierMixin, BaseEstimator):
    """After `fit`, `rules_` holds the rules and `classes_` the classes."""

    def learn(self, table: np.ndarray, codes: np.ndarray, classes: int) -> RuleSet:
        """The rules for a checked table, and class numbers from 0."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.rules_ = self.learn(X, codes, len(self.classes_))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.rules_.probabilities(validate_data(self, X, reset=False, dtype=np.float64))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
