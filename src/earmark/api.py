"""The workflow's steps, run inside the calling process."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from earmark.config.load import make_config, read_config_file
from earmark.config.model import Config
from earmark.cores import count_cores
from earmark.files.bundle import load
from earmark.files.given import audio_input, voices_input
from earmark.files.series.ts import write_ts
from earmark.files.tables import read_table
from earmark.methods.voices.series import as_series
from earmark.workflow.local import execute_here
from earmark.workflow.run import Run

Settings = Mapping[str, Any] | str | Path | None


def _config(settings: Settings, **given: Any) -> Config:
    base = read_config_file(settings) if isinstance(settings, str | Path) else settings or {}
    return make_config(
        base,
        {key: str(v) if isinstance(v, Path) else v for key, v in given.items() if v is not None},
    )


def cluster_devices(
    audio: str | Path | Sequence[str | Path],
    devices: int | None = None,
    *,
    method: str | None = None,
    labels: str | Path | None = None,
    seed: int | None = None,
    config: Settings = None,
    out: str | Path | None = None,
    cores: int | None = None,
) -> pd.DataFrame:
    """Cluster files, folders or zips of recordings by phone, as `earmark devices` does.

    Returns the rows of `clusters.csv`; `cluster` is <NA> where a recording is unassigned.
    `config` is a YAML file or a dict such as `{"ubm.components": 64}`. With `out`, the report and
    model are kept there, and a later call redoes only what has changed.
    """
    with tempfile.TemporaryDirectory() as scratch:
        given = {"devices": devices, "method": method, "labels": labels, "seed": seed}
        given["report.clips"] = None if out else 0  # nobody will hear a report that is not kept
        settings = _config(config, **audio_input(audio), **given, out=out or scratch)
        with Run(settings, "earmark.cluster_devices") as run:
            execute_here(run, "devices", count_cores(cores))
            table = pd.DataFrame(
                [row for _, row in read_table(run.out / "devices/clusters.csv", ["path"])]
            )
    numbers = table.drop(columns="path").replace("", np.nan).apply(pd.to_numeric)
    return table[["path"]].join(numbers.astype({"cluster": "Int64"}))


def _as_files(inputs: Any, scratch: Path) -> list[str | Path]:
    if isinstance(inputs, pd.DataFrame):
        table = inputs.rename(columns=lambda name: name if isinstance(name, str) else f"t{name}")
        has_ids = not isinstance(table.index, pd.RangeIndex) and "id" not in table.columns
        table.to_csv(file := scratch / "table.csv", na_rep="NaN", index=has_ids, index_label="id")
        return [file]
    items = [inputs] if isinstance(inputs, str | Path) else list(inputs)
    if all(isinstance(item, str | Path) for item in items):
        return items
    write_ts(file := scratch / "arrays.ts", as_series(items))
    return [file]


def group_voices(
    inputs: str | Path | Sequence[str | Path] | Sequence[np.ndarray] | np.ndarray | pd.DataFrame,
    groups: int | None = None,
    *,
    labels: str | Path | None = None,
    seed: int | None = None,
    config: Settings = None,
    out: str | Path | None = None,
    cores: int | None = None,
) -> pd.DataFrame:
    """Group recordings, series files, arrays of shape (steps, channels), or a DataFrame.

    A DataFrame is read as a table with a series in each row; an index of its own gives the ids.
    Returns the rows of `groups.csv`; `group` is <NA> where a recording holds no speech. With `out`,
    the rules, report and model are made too.
    """
    with tempfile.TemporaryDirectory() as scratch:
        items = _as_files(inputs, Path(scratch))
        given = {"voices.groups": groups, "labels": labels, "seed": seed}
        settings = _config(config, **voices_input(items), **given, out=out or Path(scratch, "out"))
        with Run(settings, "earmark.group_voices") as run:
            if out:
                execute_here(run, "voices", count_cores(cores))
            (cut,) = execute_here(run, "voice_groups", count_cores(cores))
            table = pd.DataFrame(load(run.out / cut.outputs[0])["table"])
    return table.astype({"group": "Int64"}) if table["group"].isna().any() else table
