#!/usr/bin/env python3
"""Score a clustering against a corpus's labels.

    score.py LABELS_CSV CLUSTERS_CSV

Both files are joined on `path`. A recording that is missing from CLUSTERS_CSV, or whose
`cluster` is empty, counts as wrong, so abstaining never raises the score. Where CLUSTERS_CSV has
a `confidence`, `sure` counts the recordings at 0.9 or more, and `sure_wrong` their errors.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import normalized_mutual_info_score

SURE = 0.9


def score(labels: pd.DataFrame, clusters: pd.DataFrame) -> dict[str, float]:
    given = clusters.reindex(columns=["path", "cluster", "confidence"])
    rows = labels.merge(given, on="path", how="left", validate="1:1")
    counts = pd.crosstab(rows["cluster"], rows["device"])
    ours, theirs = linear_sum_assignment(counts, maximize=True)
    device_of = dict(zip(counts.index[ours], counts.columns[theirs], strict=True))
    right = rows["cluster"].map(device_of) == rows["device"]
    sure = rows["confidence"].astype(float) >= SURE
    found = rows["cluster"].fillna(rows["path"])

    def nmi(column: str) -> float:
        value = normalized_mutual_info_score(rows[column], found, average_method="geometric")
        return round(100 * float(value), 1)

    return {
        "acc": round(100 * float(right.mean()), 1),
        "nmi": nmi("device"),
        "speaker_nmi": nmi("speaker"),
        "clusters": int(rows["cluster"].nunique()),
        "devices": int(rows["device"].nunique()),
        "unassigned": int(rows["cluster"].isna().sum()),
        "recordings": len(rows),
        "sure": int(sure.sum()),
        "sure_wrong": int((sure & ~right).sum()),
    }


def score_files(labels: Path | str, clusters: Path | str) -> dict[str, float]:
    return score(pd.read_csv(labels, dtype=str), pd.read_csv(clusters, dtype=str))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(json.dumps(score_files(*sys.argv[1:])))
