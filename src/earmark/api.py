"""Each command as a function that returns its main table."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from earmark.config.load import make_config, read_config_file
from earmark.config.model import Config
from earmark.cores import count_cores
from earmark.files.bundle import load
from earmark.files.clusters import PIECES
from earmark.files.given import audio_input, existing, voices_input
from earmark.files.series.ts import write_ts
from earmark.files.tables import unguard
from earmark.methods.voices.series import as_series
from earmark.workflow.local import execute_here
from earmark.workflow.run import Run

Settings = Mapping[str, Any] | str | Path | None
Paths = str | Path | Sequence[str | Path]


def _config(settings: Settings, **given: Any) -> Config:
    base = read_config_file(settings) if isinstance(settings, str | Path) else settings or {}
    return make_config(
        base,
        {key: str(v) if isinstance(v, Path) else v for key, v in given.items() if v is not None},
    )


def _table(path: Path, *numbers: str) -> pd.DataFrame:
    """A result's rows. Cells stay text, but for those of the columns `numbers` that it has."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False).map(unguard)
    for name in table.columns.intersection(numbers):
        table[name] = pd.to_numeric(table[name].mask(table[name] == ""))
    return table.astype({"cluster": "Int64"} if "cluster" in numbers else {})


@contextmanager
def _configured(config: Settings, out: str | Path | None, **given: Any) -> Iterator[Config]:
    """Without `out`, the results last as long as the block."""
    with tempfile.TemporaryDirectory() as scratch:
        given["report.clips"] = None if out else 0  # nobody will hear a report that is not kept
        yield _config(config, **given, out=out or scratch)


def _run(target: str, function: str, settings: Config, cores: int | None) -> Path:
    """Returns the output folder."""
    with Run(settings, f"earmark.{function}") as run:
        execute_here(run, target, count_cores(cores))
        return run.out


def examine_case(
    inputs: Paths,
    references: str | Path | None = None,
    *,
    labels: str | Path | None = None,
    calibration: str | Path | None = None,
    title: str | None = None,
    examiner: str | None = None,
    config: Settings = None,
    out: str | Path | None = None,
    cores: int | None = None,
) -> pd.DataFrame:
    """As `earmark case`. Returns the rows of `handsets.csv`; `out` keeps the other tables."""
    given: dict[str, Any] = {"references": references, "labels": labels, "calibration": calibration}
    given |= {"report.title": title, "report.examiner": examiner}
    with _configured(config, out, **audio_input(inputs), **given) as settings:
        folder = _run("case", "examine_case", settings, cores)
        return _table(folder / "case/handsets.csv", "confidence", "log10_lr", *PIECES)


def cluster_devices(
    audio: Paths,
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
    given: dict[str, Any] = {"devices": devices, "method": method, "labels": labels, "seed": seed}
    with _configured(config, out, **audio_input(audio), **given) as settings:
        folder = _run("devices", "cluster_devices", settings, cores)
        return _table(folder / "devices/clusters.csv", "cluster", "confidence", *PIECES)


def trace_timeline(
    inputs: Paths,
    *,
    config: Settings = None,
    out: str | Path | None = None,
    cores: int | None = None,
) -> pd.DataFrame:
    """As `earmark timeline`. Returns the rows of `parts.csv`; `channel` is <NA> for all of them."""
    with _configured(config, out, **audio_input(inputs)) as settings:
        parts = _run("timeline", "trace_timeline", settings, cores) / "timeline/parts.csv"
        table = _table(parts, "channel", "start", "end", "source", "confidence")
    return table.astype({"channel": "Int64"})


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


def run_experiment(
    audio: Paths,
    labels: str | Path,
    *,
    config: Settings = None,
    out: str | Path | None = None,
    cores: int | None = None,
) -> pd.DataFrame:
    """As `earmark experiment`. Returns the rows of `table.csv`."""
    with _configured(config, out, **audio_input(audio), labels=labels) as settings:
        return pd.read_csv(
            _run("experiment", "run_experiment", settings, cores) / "experiment/table.csv"
        )


def calibrate(
    audio: Paths,
    labels: str | Path,
    *,
    method: str | None = None,
    config: Settings = None,
    out: str | Path | None = None,
    cores: int | None = None,
) -> pd.DataFrame:
    """As `earmark calibrate`. Returns the row of `metrics.csv`; `out` keeps the calibration."""
    with _configured(config, out, **audio_input(audio), labels=labels, method=method) as settings:
        return pd.read_csv(
            _run("calibration", "calibrate", settings, cores) / "calibration/metrics.csv"
        )


def compare(
    questioned: str | Path,
    reference: str | Path,
    *,
    calibration: str | Path | None = None,
    method: str | None = None,
    config: Settings = None,
    out: str | Path | None = None,
    cores: int | None = None,
) -> pd.DataFrame:
    """As `earmark compare`. Returns the rows of `comparisons.csv`."""
    from earmark.casework.compare import compare

    (asked, known), saved = existing([questioned, reference]), calibration and Path(calibration)
    with _configured(config, out, method=method) as settings:
        compare(asked, known, settings, saved or None, count_cores(cores))
        return _table(Path(settings.out, "comparisons.csv"), "score", "log10_lr")


def assign(
    model: str | Path,
    inputs: Paths,
    *,
    config: Settings = None,
    out: str | Path | None = None,
    cores: int | None = None,
) -> pd.DataFrame:
    """As `earmark assign`. Returns the rows of `assigned.csv`."""
    from earmark.casework.assign import assign

    with _configured(config, out) as settings:
        assign(Path(model), list(map(str, existing(inputs))), settings, count_cores(cores))
        table = _table(Path(settings.out, "assigned.csv"), "confidence", *PIECES)
    # A voices model that was taught labels answers with those.
    if table["cluster"].str.fullmatch(r"([1-9][0-9]{0,8})?").all():
        table["cluster"] = table["cluster"].mask(table["cluster"] == "").astype("Int64")
    return table


def verify(
    saved: str | Path,
    inputs: Paths,
    *,
    labels: str | Path | None = None,
    config: Settings = None,
    out: str | Path | None = None,
    cores: int | None = None,
) -> pd.DataFrame:
    """As `earmark verify`, against a case's output or a voices model.

    Returns the rows of `verify.csv`: none, if nothing differs.
    """
    from earmark.casework.verify import verify

    with _configured(config, out, labels=labels) as settings:
        verify(Path(saved), existing(inputs), settings, count_cores(cores))
        return _table(Path(settings.out, "verify.csv"))


def simulate_corpus(
    speech: str | Path,
    out: str | Path,
    preset: str = "small",
    *,
    settings: Sequence[str] = (),
    microphones: Path | None = None,
    rooms: Path | None = None,
    noise: Path | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """As `earmark simulate`, with `settings` such as `["codec=opus"]`. Returns `labels.csv`."""
    from earmark.simulate.conditions import choose_conditions
    from earmark.simulate.speech import simulate

    conditions = choose_conditions(preset, settings)
    simulate(Path(speech), Path(out), conditions, seed, microphones, rooms, noise)
    return _table(Path(out, "labels.csv"))
