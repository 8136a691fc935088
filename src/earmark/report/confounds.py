"""Do the clusters merely follow something else, such as the codec or the speaker?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from earmark.methods.clustering.metrics import contingency, nmi

SHUFFLES = 5
MOST_DISTINCT = 0.8  # with more values than this to a recording, any clusters are pure


def _purity(values: np.ndarray, clusters: np.ndarray) -> float:
    return float(contingency(clusters, values).max(axis=1).sum() / len(values))


def _answer(name: str, verdict: str) -> dict[str, Any]:
    return {"name": name, "agreement": None, "verdict": verdict, "warns": False, "is_checked": True}


def _unchecked(name: str, why: str) -> dict[str, Any]:
    return _answer(name, f"Could not be checked. {why}") | {"is_checked": False}


def _obstacle(placed: np.ndarray, known: np.ndarray, kinds: int) -> str:
    """Why a value cannot be compared with the clusters, given the clusters of all recordings and
    of those whose value is known."""
    if len(set(placed)) < 2:
        return "That takes two clusters."
    names, counts = np.unique(known, return_counts=True)
    repeated = names[counts > 1]
    if len(repeated) < 2 or np.isin(placed, repeated).mean() <= 0.5:
        return "That takes several known values in most clusters."
    if kinds == 1:
        return "All the known values are the same."
    return "Nearly every recording has a value of its own." * (kinds > MOST_DISTINCT * len(known))


def check(name: str, values: Sequence[Any], clusters: np.ndarray) -> dict[str, Any]:
    """Agreement from 0 (as after shuffling) to 1 (the same division), and what it means."""
    known = (clusters >= 0) & np.array([value is not None for value in values], bool)
    codes = np.unique(
        [str(v) for v, k in zip(values, known, strict=True) if k], return_inverse=True
    )[1]
    placed, clusters, kinds = clusters[clusters >= 0], clusters[known], len(set(codes))
    basis = f" Known for {len(codes)} of {len(placed)} recordings." * (len(codes) < len(placed))
    if kinds == 1 and not basis:
        return _answer(name, "No. It is the same for all.")
    if why := _obstacle(placed, clusters, kinds):
        return _unchecked(name, why + basis)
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
    return _answer(name, verdict + basis) | {"agreement": agreement, "warns": verdict != "No."}


def confounds(
    paths: Sequence[str],
    clusters: np.ndarray,
    files: Sequence[Mapping[str, Any]],
    columns: Mapping[str, Mapping[str, str]],
    expected: Sequence[str] = (),
) -> list[dict[str, Any]]:
    """A check of each property and label. An `expected` label that is missing is listed too."""
    facts = {row["path"]: row for row in files}
    seconds = np.array([facts[path]["seconds"] for path in paths])
    lengths = np.log2(seconds / np.median(seconds)).round()  # in doublings
    found = {
        "codec": [facts[path]["codec"] for path in paths],
        "sample rate": [facts[path]["sample_rate"] for path in paths],
    }
    found["length"] = (lengths + 0.0).tolist()
    found |= {f"label “{name}”": list(map(column.get, paths)) for name, column in columns.items()}
    checks = [check(name, values, clusters) for name, values in found.items()]
    missing = (name for name in expected if name not in columns)
    return checks + [_unchecked(name, f"No labels have a column “{name}”.") for name in missing]
