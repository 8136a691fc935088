"""A calibration's DET and Tippett plots."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from scipy.special import ndtri

from earmark.casework.validation import Trials, error_rates
from earmark.report.figures import figure

TICKS = np.array([0.1, 0.5, 1, 2, 5, 10, 20, 40])


def draw_det(path: Path, scores: Trials) -> None:
    missed, false = (ndtri(np.clip(rate, 1e-5, 1 - 1e-5)) for rate in error_rates(scores))
    with figure(path, 5, 5) as axes:
        axes.plot(false, missed)
        axes.axline((0, 0), slope=1, color="grey", linestyle=":", label="equal error rates")
        at, names, limits = ndtri(TICKS / 100), [f"{tick:g}" for tick in TICKS], (ndtri(0.0005), 0)
        axes.set(
            xticks=at, xticklabels=names, yticks=at, yticklabels=names, xlim=limits, ylim=limits
        )
        axes.set(xlabel="Different phones taken for one (%)", ylabel="One phone taken for two (%)")
        axes.set_title("Errors on held-out phones")
        axes.grid(alpha=0.3)
        axes.legend()


def draw_tippett(path: Path, logs: Trials) -> None:
    steps = np.linspace(logs.values.min() - 0.2, logs.values.max() + 0.2, 400)
    with figure(path, 6, 4) as axes:
        for name, kind in (("same phone", logs.same), ("different phones", ~logs.same)):
            axes.plot(
                steps,
                100 - 100 * np.searchsorted(np.sort(logs.values[kind]), steps) / kind.sum(),
                label=name,
            )
        axes.axvline(0, color="grey", linestyle=":")
        axes.set(xlabel="log10 likelihood ratio", ylabel="Pairs with at least this ratio (%)")
        axes.set_title("Ratios on held-out phones")
        axes.legend()
