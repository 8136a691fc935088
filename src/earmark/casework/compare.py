"""Score each questioned recording against each reference recording."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from earmark.casework import store
from earmark.casework.embedding import OwnEmbedding
from earmark.casework.intake import Intake, take_in
from earmark.casework.ratios import Ratios
from earmark.casework.results import results
from earmark.config.model import Config
from earmark.errors import EarmarkError
from earmark.files.inventory import hash_of, path_of
from earmark.files.listing import folder_of
from earmark.files.tables import guard
from earmark.methods.channel.method import is_thin
from earmark.methods.channel.scorer import Scorer, restored_scorer
from earmark.methods.channel.spectra import measure, stack
from earmark.methods.models.cosine import CosineScorer
from earmark.report.compare import write_report

MOST_PAIRS = 25_000_000
THIN, SHORT, SAME = (
    "too short or faint for a ratio",
    "shorter than the calibration's recordings",
    "the same file",
)


def _own_embedding(config: Config, stored: dict[str, Any]) -> OwnEmbedding | None:
    """The calibration's embedding; without a calibration, the config's."""
    if "embedding" in stored:
        return OwnEmbedding.as_saved(config, stored["embedding"])
    if (name := config.own_method()) and stored:
        raise EarmarkError(
            f"The calibration is for the channel method, not for your feature {name!r}. "
            f"Calibrate with --method {name}."
        )
    return OwnEmbedding.load(config, name) if name else None


def _take_in_own(own: OwnEmbedding, source: Path, out: Path) -> tuple[Intake[Any], np.ndarray]:
    """The channel's measures, and the embedding. A user's function may not be thread-safe."""
    found = take_in(source, out, lambda samples: (measure(samples), own.embed(samples)), 1)
    measures, embedded = map(list, zip(*found.features, strict=True))
    return replace(found, features=measures), own.vectors(embedded, found.keys, folder_of(source))


def _require_own_rows(
    table: str, asked: Intake[Any], known: Intake[Any], *vectors: np.ndarray
) -> None:
    """One row of a table must not stand for two different files of one name."""
    first = {path: row for row, path in enumerate(asked.paths)}
    for row, key in enumerate(known.keys):
        twin = first.get(path := path_of(key))
        if (
            twin is not None
            and asked.keys[twin] != key
            and (vectors[0][twin] == vectors[1][row]).all()
        ):
            raise EarmarkError(f"{table} has one vector for two files {path!r}: give full paths.")


def compare(
    questioned: Path,
    reference: Path,
    config: Config,
    calibration: Path | None,
    cores: int,
    command: str = "",
) -> str:
    out = Path(config.out)
    file, paths = (
        calibration and store.find_model(calibration, store.CALIBRATION),
        [questioned, reference],
    )
    with results("compare", "comparisons.csv", paths, file, config, command) as made:
        stored = store.read_model(calibration, store.CALIBRATION)[1] if calibration else {}
        ratios = Ratios(**stored["ratios"]) if stored else None
        scorer: Scorer | CosineScorer
        if own := _own_embedding(config, stored):
            sides, vectors = zip(*(_take_in_own(own, source, out) for source in paths), strict=True)
            scorer = CosineScorer.untrained(vectors[0].shape[1])
            scorer = CosineScorer(stored["mean"], stored["axes"]) if stored else scorer
            if own.table:
                _require_own_rows(own.table, *sides, *vectors)
        else:
            sides = tuple(take_in(source, out, measure, cores) for source in paths)
            scorer = restored_scorer(stored) if stored else Scorer.untrained()
        asked, known = sides
        if (pairs := len(asked.keys) * len(known.keys)) > MOST_PAIRS:
            raise EarmarkError(
                f"{pairs:,} pairs are more than the limit of {MOST_PAIRS:,}. "
                "Compare fewer at a time."
            )
        measures = [stack(side.features) for side in sides]
        features: Sequence[Any] = vectors if own else measures
        points = list(map(scorer.project, features))
        thin = list(map(is_thin, measures))
        short = [m.seconds < stored.get("shortest", 0) / 2 for m in measures]
        names, hashes = list(map(guard, known.paths)), np.array(list(map(hash_of, known.keys)))
        with (made.stage / "comparisons.csv").open("w", encoding="utf-8", newline="") as table:
            writer = csv.writer(table)
            writer.writerow(["questioned", "reference", "score", "log10_lr", "note"])
            for row, scores in enumerate(scorer.pair_scores(*points)):
                is_thin_pair = thin[0][row] | thin[1]
                notes = np.select(
                    [is_thin_pair, hashes == hash_of(asked.keys[row]), short[0][row] | short[1]],
                    [THIN, SAME, SHORT],
                    "",
                )
                logs = (
                    ratios.log10(scores).round(3).astype(object)
                    if ratios
                    else np.full(len(names), "", object)
                )
                logs[is_thin_pair] = ""
                writer.writerows(
                    zip(
                        repeat(guard(asked.paths[row])),
                        names,
                        scores.round(3).tolist(),
                        logs,
                        notes.tolist(),
                    )
                )
        files = [
            row | {"side": name}
            for name, side in zip(("questioned", "reference"), sides, strict=True)
            for row in side.files
        ]
        page, roots = (
            made.account_for(files, cores, ["side"]),
            [folder_of(p.absolute()) for p in paths],
        )
        write_report(*page, roots, made.stage / "comparisons.csv", files, stored.get("metrics"))
    skipped = sum(row["status"] == "skipped" for row in files)
    meaning = (
        f"log10_lr is bounded to {ratios.lowest:.2f} to {ratios.highest:.2f}, "
        "all that the calibration supports."
        if ratios
        else "Without a calibration, scores only rank pairs: they are no likelihood ratios."
    )
    return (
        f"{pairs} pair(s) scored; {skipped} file(s) skipped.\n{meaning}\n"
        f"Results are in {out / 'comparisons.csv'}"
    )
