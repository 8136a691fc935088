"""The voiceprints as one set, in an order that depends on their content alone."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.casework.voice_set import name_recordings
from earmark.errors import EarmarkError
from earmark.files.bundle import Bundle, Shards, pack, unpack
from earmark.files.series.read import read_series
from earmark.limits import MAX_VOICES
from earmark.methods.resampling import resample
from earmark.methods.voices.series import DEFAULT_STEPS, canonical_order, common_steps, fingerprint


def gather_series(
    steps: int | None,
    shards: Sequence[Path] = (),
    channels: int | None = None,
    is_whole: bool = True,
    files: Sequence[str] | None = None,
    **layout: Any,
) -> Bundle:
    """`rows` are the series' places in the shards or files, and `listing` puts them in input order.

    `names` are what a labels file calls them. Audio that is not needed whole is resampled.
    """
    if files:
        read = read_series(list(map(Path, files)), **layout)
        ids, names, series, hashes = (
            read.ids,
            read.ids,
            read.series,
            list(map(fingerprint, read.series)),
        )
        steps, ranks = steps or common_steps(series), np.arange(len(ids))
    else:
        table, steps, found = Shards(shards), steps or DEFAULT_STEPS, {}
        if len(table) > MAX_VOICES:
            raise EarmarkError(
                f"{len(table):,} voiceprints are more than the limit of {MAX_VOICES:,}."
            )
        for rows, bundle in table.each():
            for row, frames in zip(rows, unpack(bundle), strict=True):
                found[row] = (
                    frames[:, :channels].copy()
                    if is_whole
                    else resample(frames[:, :channels], steps)
                )
        series, named = [found[row] for row in range(len(table))], name_recordings(table.keys)
        ids, names, hashes = named["ids"], named["names"], named["hashes"]
        ranks = np.argsort(named["listing"])
    order = canonical_order(series, hashes)
    texts = {"ids": ids, "names": names, "hashes": hashes}
    ordered = {name: [values[i] for i in order] for name, values in texts.items()}
    return (
        ordered
        | pack([series[i] for i in order])
        | {"steps": steps, "rows": order, "listing": np.argsort(ranks[order])}
    )
