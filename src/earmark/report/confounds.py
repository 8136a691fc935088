"""Do the clusters merely follow something else, such as the codec or the speaker?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from earmark.methods.clustering.metrics import contingency, nmi

SHUFFLES = 5


def _purity(values: np.ndarray, clusters: np.ndarray) -> float:
    return float(contingency(clusters, values).max(axis=1).sum() / len(values))


def check(name: str, values: Sequence[Any], clusters: np.ndarray) -> dict[str, Any]:
    """Agreement from 0 (as after shuffling) to 1 (the same division), and what it means."""
    known = (clusters >= 0) & np.array([value is not None for value in values], bool)
    codes = np.unique(
        [str(v) for v, k in zip(values, known, strict=True) if k], return_inverse=True
    )[1]
    clusters, kinds = clusters[known], len(set(codes))
    if kinds < 2 or kinds > 0.8 * len(codes) or len(set(clusters)) < 2:
        why = "It is the same for all." if kinds == 1 else "There is nothing to compare."
        return {"name": name, "agreement": None, "verdict": f"No. {why}", "warns": False}
    rng = np.random.default_rng(0)

    def beyond_chance(score: Any) -> float:
        chance = float(np.mean([score(rng.permutation(codes), clusters) for _ in range(SHUFFLES)]))
        return max((score(codes, clusters) - chance) / max(1 - chance, 1e-9), 0)

    agreement = beyond_chance(nmi)
    if agreement >= 0.7:
        verdict = "Yes, closely. This alone might explain the clusters."
    elif beyond_chance(_purity) >= 0.9:
        verdict = (
            "Partly: it is hardly ever mixed within a cluster, "
            "so one source may appear once for each value."
        )
    else:
        verdict = "Partly." if agreement >= 0.3 else "No."
    return {"name": name, "agreement": agreement, "verdict": verdict, "warns": verdict != "No."}


def confounds(
    paths: Sequence[str],
    clusters: np.ndarray,
    files: Sequence[Mapping[str, Any]],
    columns: Mapping[str, Mapping[str, str]],
) -> list[dict[str, Any]]:
    facts = {row["path"]: row for row in files}
    seconds = np.array([facts[path]["seconds"] for path in paths])
    lengths = np.log2(seconds / np.median(seconds)).round()  # in doublings
    found = {
        "codec": [facts[path]["codec"] for path in paths],
        "sample rate": [facts[path]["sample_rate"] for path in paths],
    }
    found["length"] = (lengths + 0.0).tolist()
    found |= {
        f"label \N{LEFT DOUBLE QUOTATION MARK}{name}\N{RIGHT DOUBLE QUOTATION MARK}": list(
            map(column.get, paths)
        )
        for name, column in columns.items()
    }
    return [check(name, values, clusters) for name, values in found.items()]
