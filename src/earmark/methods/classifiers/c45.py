"""C4.5 as a scikit-learn classifier."""

from __future__ import annotations

import numpy as np

from earmark.methods.classifiers.base import RuleClassifier
from earmark.methods.classifiers.rules import RuleSet
from earmark.methods.classifiers.tree import CONFIDENCE, MIN_LEAF, grow_tree


class C45Classifier(RuleClassifier):
    """A decision tree by gain ratio, with error-based pruning and subtree raising.

    Each of `rules_` is a leaf, with the tests from the root to it. `max_leaves` cuts it back.
    """

    def __init__(
        self,
        confidence: float = CONFIDENCE,
        min_leaf: int = MIN_LEAF,
        prune: bool = True,
        max_leaves: int | None = None,
    ) -> None:
        self.confidence, self.min_leaf = confidence, min_leaf
        self.prune, self.max_leaves = prune, max_leaves

    def learn(self, table: np.ndarray, codes: np.ndarray, classes: int) -> RuleSet:
        return grow_tree(table, codes, classes, **self.get_params())
