"""The steps of the phone paper's experiment, over seeds, kernels and swept settings."""

from __future__ import annotations

from itertools import product
from typing import Any

from earmark.config.load import make_config
from earmark.errors import EarmarkError
from earmark.methods.clustering.methods import CHANNEL
from earmark.workflow.planning import results
from earmark.workflow.planning.devices import (
    OWN_KERNELS,
    channel_clusters,
    paper_clusters,
    required_labels,
)
from earmark.workflow.planning.features import Features
from earmark.workflow.planning.sources import Sources

MOST_SETTINGS = 1000
NOT_SWEPT = ("audio", "series", "labels", "out", "method", "shards", "segments", "experiment")


def _settings(sweep: dict[str, list[str]]) -> list[dict[str, str]]:
    """The config as it is, then every combination of the swept values."""
    total = 1
    for key, values in sweep.items():
        total *= len(values)
        if key.partition(".")[0].lower() in NOT_SWEPT or not values:
            raise EarmarkError(f"experiment.sweep: {key} cannot be swept, or has no values.")
    if total > MOST_SETTINGS:
        raise EarmarkError(f"experiment.sweep: {total} combinations; the limit is {MOST_SETTINGS}.")
    crossed = [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]
    return [{}, *crossed] if sweep else [{}]


def plan_experiment(sources: Sources) -> None:
    base, options = sources.config, sources.config.experiment
    labels = required_labels(sources, "An experiment")
    methods = options.methods or [*base.all_methods(), CHANNEL]
    kernels = [OWN_KERNELS, "cosine", "gaussian"] if options.both_kernels else [OWN_KERNELS]
    runs: list[dict[str, Any]] = []
    steps = []
    for setting in _settings(options.sweep):
        swept = make_config(base.model_dump(), setting)
        devices = swept.devices or len(set(labels.columns["device"].values()))
        for seed in range(swept.seed, swept.seed + options.seeds):
            features = Features(sources, swept.model_copy(update={"seed": seed}))
            for method in methods:
                is_ours = method == CHANNEL
                steps.append(
                    channel_clusters(features, devices)
                    if is_ours
                    else paper_clusters(features, method, devices, kernels)
                )
                variants = kernels[:1] if is_ours else kernels
                runs.append(
                    {"setting": setting, "seed": seed, "method": method, "kernels": variants}
                )
    settings = {"runs": runs, "labels": vars(labels), "published": options.published}
    settings["is_demo"] = sources.account(Features(sources, base).spectra)["is_demo"]
    sources.plan.add(
        "experiment:report_experiment",
        {"clusterings": steps},
        settings,
        results=results.EXPERIMENT,
        megabytes=steps[0].megabytes,
    )
