"""A stored calibration: likelihood ratios for recordings like its own, and none for others."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from earmark.casework import migrations, store
from earmark.casework.ratios import Ratios
from earmark.casework.store import restored
from earmark.errors import EarmarkError
from earmark.methods.channel.method import is_thin
from earmark.methods.channel.population import Population
from earmark.methods.channel.scorer import Scorer
from earmark.methods.channel.spectra import Measures
from earmark.methods.models.cosine import CosineScorer

THIN, UNLIKE = "too short or faint for a ratio", "unlike the calibration's recordings"
SHORT = "shorter than the calibration's recordings"
BOTH_NOISY = "both noisier than most of the calibration's recordings: noise can pass for one chain"
SHORT_SHARE = 0.5  # of the calibration's `shortest`


@dataclass(frozen=True)
class Calibration:
    scorer: Scorer | CosineScorer  # the latter for a user's own `embedding`
    population: Population
    ratios: Ratios
    shortest: float  # seconds; one in twenty of its recordings was shorter
    metrics: dict[str, Any]
    embedding: dict[str, Any] | None = None

    def write(self, folder: Path) -> None:
        content = {"ratios": vars(self.ratios), "shortest": self.shortest, "metrics": self.metrics}
        content |= vars(self.scorer) | vars(self.population) | {"embedding": self.embedding}
        store.write_model(folder, store.CALIBRATION, content)

    @classmethod
    def read(cls, given: Path) -> Self:
        """Of any format and any feature."""
        stored = store.read_model(given, store.CALIBRATION)[1]
        scorer: Scorer | CosineScorer
        if stored[store.VERSION] == 1:
            scorer = migrations.scorer_from_format_1(stored)
            population = migrations.population_from_format_1(stored)
        else:
            is_own = stored["embedding"] is not None
            scorer = restored(CosineScorer, stored) if is_own else restored(Scorer, stored)
            population = restored(Population, stored)
        rest = Ratios(**stored["ratios"]), stored["shortest"], stored["metrics"]
        return cls(scorer, population, *rest, stored.get("embedding"))

    @classmethod
    def load(cls, given: Path) -> Self:
        """One that `against_handset` can use."""
        if (found := cls.read(given)).embedding:
            raise EarmarkError(
                f"The calibration in {given} is for a feature of your own, which only `compare` "
                "takes. Calibrate with --method channel."
            )
        return found

    def objections(self, measures: Measures) -> np.ndarray:
        """Why no ratio holds for each recording, or ""."""
        found = [x and f"{UNLIKE}: {x}" for x in self.population.mismatches(measures).tolist()]
        return np.where(is_thin(measures), THIN, found)

    def is_short(self, measures: Measures) -> np.ndarray:
        return measures.seconds < SHORT_SHARE * self.shortest

    def pair_logs(self, scores: np.ndarray, are_buried: np.ndarray) -> np.ndarray:
        """The log10 ratios, or NaN. Noise that buries both recordings of a pair raises its score,
        so only support for two chains stands there."""
        logs = self.ratios.log10(scores)
        return np.where(are_buried & (logs > 0), np.nan, logs)

    def against_handset(
        self, exhibits: Measures, references: Measures
    ) -> tuple[np.ndarray, list[str]]:
        """Each exhibit's log10 ratio against one handset (NaN where it is withheld), and a note.

        The calibration is for pairs, so this is the median over the usable references. A pair
        that is withheld for its noise counts as a ratio of 1.
        """
        assert isinstance(self.scorer, Scorer)
        notes, faults = self.objections(exhibits), self.objections(references)
        if not (usable := faults == "").any():
            why = f"the handset's references are {faults[0]}"
            return np.full(len(notes), np.nan), np.where(notes == "", why, notes).tolist()
        sides = exhibits, references.take(usable)
        scores = self.scorer.pair_scores(*map(self.scorer.project, sides))
        pairs = self.pair_logs(scores, np.outer(*map(self.population.is_buried, sides)))
        logs = np.median(np.nan_to_num(pairs), axis=1)
        notes = np.where((notes == "") & (np.isnan(pairs).mean(axis=1) >= 0.5), BOTH_NOISY, notes)
        logs[notes != ""] = np.nan
        return logs, np.where((notes == "") & self.is_short(exhibits), SHORT, notes).tolist()
