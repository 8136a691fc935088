"""The rows of a case's `parts.csv`: each part of a file that holds several phones, placed."""

from __future__ import annotations

import numpy as np

from earmark.casework.handsets import Rows, Seized, handset_rows
from earmark.methods.channel.scorer import KnownPhones
from earmark.methods.channel.spectra import Measures

COLUMNS = (
    *("path", "channel", "start", "end", "source", "confidence"),
    *("cluster", "cluster_confidence", "handset", "handset_confidence", "answer"),
)


def place_parts(
    parts: Rows, sources: Measures, phones: KnownPhones, chances: np.ndarray, seized: Seized
) -> Rows:
    """`sources` and their handsets' `chances` have a row for each source of each file, in the
    order in which `parts` first name them."""
    clusters, confidence = phones.assign(sources)
    placed = [
        {
            "cluster": cluster + 1 or "",
            "cluster_confidence": round(chance, 3),
            "handset": answer["handset"],
            "handset_confidence": answer["confidence"] if seized.names else "",
            "answer": answer["answer"] if seized.names else "",
        }
        for cluster, chance, answer in zip(
            clusters.tolist(),
            confidence.tolist(),
            handset_rows(chances, seized, [""] * len(chances)),
            strict=True,
        )
    ]
    names = dict.fromkeys((part["path"], part["source"]) for part in parts)
    of_source = dict(zip(names, placed, strict=True))
    return [part | of_source[part["path"], part["source"]] for part in parts]
