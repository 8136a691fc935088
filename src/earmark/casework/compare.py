"""Score each questioned recording against each reference recording."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from earmark.casework import store
from earmark.casework.calibration import BOTH_NOISY, SHORT, THIN, Calibration
from earmark.casework.embedding import OwnEmbedding
from earmark.casework.intake import Intake, take_in
from earmark.casework.ratios import PROPOSITIONS, verbal
from earmark.casework.results import results
from earmark.config.model import Config
from earmark.errors import EarmarkError
from earmark.files.inventory import hash_of, path_of
from earmark.files.listing import folder_of
from earmark.files.tables import guard
from earmark.methods.channel.cepstra import RESAMPLED, TELEPHONE
from earmark.methods.channel.method import is_coarse, is_thin
from earmark.methods.channel.metric import BLOCK_PAIRS
from earmark.methods.channel.scorer import Scorer, usable_bands
from earmark.methods.channel.spectra import Measures, measure, stack
from earmark.methods.models.cosine import CosineScorer
from earmark.report.compare import write_report

MOST_PAIRS = 25_000_000
SAME = "the same file"
NARROW = "narrowband: scored on the telephone band"
COARSE = "coarsely quantised: such recordings score alike"
COLUMNS = ["questioned", "reference", "score", "log10_lr", "note", "verbal"]


class Notes(NamedTuple):
    """For each recording of one side."""

    objections: np.ndarray  # why it gets no ratio, or ""
    remarks: np.ndarray  # what else a reader should know of it
    is_buried: np.ndarray  # in noise; see `Population.is_buried`


def _own_embedding(config: Config, calibration: Calibration | None) -> OwnEmbedding | None:
    """The calibration's embedding; without a calibration, the config's."""
    if calibration and calibration.embedding:
        return OwnEmbedding.as_saved(config, calibration.embedding)
    if (name := config.own_method()) and calibration:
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


def _scores(scorer: Scorer | CosineScorer, features: Sequence[Any]) -> Iterator[np.ndarray]:
    """A row for each questioned recording."""
    asked, known = map(scorer.project, features)
    for block in np.array_split(asked, len(asked) * len(known) // BLOCK_PAIRS + 1):
        yield from scorer.pair_scores(block, known)


def _untrained_scores(measures: Sequence[Measures]) -> Iterator[np.ndarray]:
    """A pair with a narrowband recording is scored on the band that both surely hold."""
    asked, known = (usable_bands(side) < RESAMPLED for side in measures)
    wide = _scores(Scorer.untrained(), measures)
    if not (asked.any() or known.any()):
        return wide
    rows = zip(asked, _scores(Scorer.untrained(TELEPHONE), measures), wide, strict=True)
    return (np.where(is_narrow | known, *scores) for is_narrow, *scores in rows)


def _notes(measures: Measures, calibration: Calibration | None, is_own: bool) -> Notes:
    if calibration:
        remarks = np.where(calibration.is_short(measures), SHORT, "")
        is_buried = calibration.population.is_buried(measures)
        return Notes(calibration.objections(measures), remarks, is_buried)
    limits = [is_coarse(measures), (usable_bands(measures) < RESAMPLED) & (not is_own)]
    remarks = np.select(limits, [COARSE, NARROW], "")
    return Notes(np.where(is_thin(measures), THIN, ""), remarks, np.zeros(len(remarks), bool))


def _write_pairs(
    table: TextIO,
    sides: Sequence[Intake[Any]],
    scores: Iterator[np.ndarray],
    notes: Sequence[Notes],
    calibration: Calibration | None,
) -> int:
    """Write comparisons.csv, and count the pairs that get no ratio."""
    (asked, known), (objections, remarks) = sides, (x.astype(object) for x in notes[1][:2])
    names, hashes = list(map(guard, known.paths)), np.array(list(map(hash_of, known.keys)))
    writer, withheld = csv.writer(table), 0
    writer.writerow(COLUMNS)
    for key, row, objection, remark, is_buried in zip(asked.keys, scores, *notes[0], strict=True):
        note = np.where(hashes == hash_of(key), SAME, str(remark) or remarks)
        logs = np.full(len(row), np.nan)
        if calibration:
            logs = calibration.pair_logs(row, is_buried & notes[1].is_buried).round(3)
            note = np.where(np.isnan(logs) & (note != SAME), BOTH_NOISY, note)
        is_refused = (objections != "") | bool(objection)
        note = np.where(is_refused, str(objection) or objections, note)
        logs[is_refused] = np.nan
        withheld += int(np.isnan(logs).sum())
        cells = np.where(np.isnan(logs), "", logs.astype(object))
        columns = row.round(3).tolist(), cells, note.tolist(), verbal(logs)
        writer.writerows(zip(repeat(guard(path_of(key))), names, *columns))
    return withheld


def _meaning(calibration: Calibration | None, withheld: int) -> str:
    if not calibration:
        return "Without a calibration, scores only rank pairs: they are no likelihood ratios."
    ratios = calibration.ratios
    return (
        f"log10_lr is bounded to {ratios.lowest:.2f} to {ratios.highest:.2f}, "
        "all that the calibration supports."
    ) + (f"\nIt is withheld for {withheld} pair(s): see `note`." if withheld else "")


def compare(
    questioned: Path,
    reference: Path,
    config: Config,
    calibration: Path | None,
    cores: int,
    command: str = "",
) -> str:
    out, paths = Path(config.out), [questioned, reference]
    file = calibration and store.find_model(calibration, store.CALIBRATION)
    with results("compare", "comparisons.csv", paths, file, config, command) as made:
        stored = Calibration.read(calibration) if calibration else None
        if own := _own_embedding(config, stored):
            sides, vectors = zip(*(_take_in_own(own, source, out) for source in paths), strict=True)
            if own.table:
                _require_own_rows(own.table, *sides, *vectors)
        else:
            sides = tuple(take_in(source, out, measure, cores) for source in paths)
        if (pairs := len(sides[0].keys) * len(sides[1].keys)) > MOST_PAIRS:
            raise EarmarkError(
                f"{pairs:,} pairs are more than the limit of {MOST_PAIRS:,}. "
                "Compare fewer at a time."
            )
        measures = [stack(side.features) for side in sides]
        if stored:
            scores = _scores(stored.scorer, vectors if own else measures)
        elif own:
            scores = _scores(CosineScorer.untrained(vectors[0].shape[1]), vectors)
        else:
            scores = _untrained_scores(measures)
        notes = [_notes(side, stored, bool(own)) for side in measures]
        with (made.stage / "comparisons.csv").open("w", encoding="utf-8", newline="") as table:
            withheld = _write_pairs(table, sides, scores, notes, stored)
        files = []
        for name, side, (objections, *_) in zip(COLUMNS, sides, notes, strict=False):
            why = dict(zip(side.paths, objections.tolist(), strict=True))
            files += [r | {"side": name, "withheld": why.get(r["path"], "")} for r in side.files]
        write_report(
            *made.account_for(files, cores, ["side", "withheld"]),
            [folder_of(path.absolute()) for path in paths],
            made.stage / "comparisons.csv",
            files,
            stored.metrics if stored else None,
            PROPOSITIONS,
        )
    skipped = sum(row["status"] == "skipped" for row in files)
    return (
        f"{pairs} pair(s) scored; {skipped} file(s) skipped.\n{_meaning(stored, withheld)}\n"
        f"Results are in {out / 'comparisons.csv'}"
    )
