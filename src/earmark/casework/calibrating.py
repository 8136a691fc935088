"""Learn a calibration from labelled recordings, and cross-validate it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from earmark.casework import validation
from earmark.casework.calibration import Calibration
from earmark.casework.validation import Trials
from earmark.errors import EarmarkError
from earmark.methods.channel.metric import renumber
from earmark.methods.channel.population import Population
from earmark.methods.channel.scorer import Scorer, scored_bands, usable_bands
from earmark.methods.channel.spectra import Measures
from earmark.methods.models.cosine import CosineScorer

LEAST_DEVICES = 4
SHORTEST_SHARE = 0.05
# A case has other voices and places than the laboratory, so the prior within a phone counts for
# at least this many recordings, and this share of the laboratory's.
LEAST_TRUST, TRUST_SHARE = 150, 0.7


class Fitted(NamedTuple):
    calibration: Calibration
    rows: np.ndarray  # the recordings that it rests on
    scores: Trials  # of held-out pairs
    logs: Trials  # and their held-out log10 ratios


def learn_scorer(measures: Measures, devices: np.ndarray, bands: int) -> Scorer:
    return Scorer.learn(measures, devices, bands, max(LEAST_TRUST, int(TRUST_SHARE * len(devices))))


def fit_calibration(
    measures: Measures,
    devices: np.ndarray,
    speakers: np.ndarray,
    seed: int,
    vectors: np.ndarray | None = None,
) -> Fitted:
    """With `vectors`, the scorer is learned on those. A narrowband minority is left out."""
    bands = scored_bands(measures)
    rows = np.flatnonzero(usable_bands(measures) >= bands)
    measures = measures.take(rows)
    devices, speakers = renumber(devices[rows]), renumber(speakers[rows])
    features, count = measures if vectors is None else vectors[rows], len(set(devices))

    def learn(train: np.ndarray) -> Scorer | CosineScorer:
        if isinstance(features, np.ndarray):
            return CosineScorer.learn(features[train], renumber(devices[train]))
        return learn_scorer(measures.take(train), devices[train], bands)

    if count < LEAST_DEVICES or not (
        repeats := validation.held_out_trials(features, learn, devices, speakers, seed)
    ):
        raise EarmarkError(
            f"Calibration needs at least {LEAST_DEVICES} devices with several distinct recordings "
            f"each; the labels give {len(rows)} usable recordings of {count}."
        )
    scores = validation.joined([half for halves in repeats for half in halves])
    # Each half's ratios come from the other half's scores, so the cost is a held-out one too.
    logs = validation.joined(
        [
            Trials(validation.fit_ratios(other, count).log10(one.values), one.same)
            for halves in repeats
            for one, other in (halves, halves[::-1])
        ]
    )
    ratios = validation.fit_ratios(scores, count, len(repeats))
    metrics = {
        "eer": 100 * validation.equal_error_rate(scores),
        "cllr": validation.cllr(logs),
        "cllr_min": validation.least_cllr(scores),
        "lowest_log10_lr": ratios.lowest,
        "highest_log10_lr": ratios.highest,
        "devices": count,
        "recordings": len(rows),
    }
    calibration = Calibration(
        learn(np.arange(len(rows))),
        Population.learn(measures, devices, bands),
        ratios,
        float(np.quantile(measures.seconds, SHORTEST_SHARE)),
        {name: round(value, 3) for name, value in metrics.items()},
    )
    return Fitted(calibration, rows, scores, logs)
