"""The runs of the phone paper's experiment: methods over seeds, kernels and swept settings."""

from __future__ import annotations

from itertools import product
from typing import Any

from earmark.config.load import make_config
from earmark.errors import EarmarkError
from earmark.methods.clustering.methods import CHANNEL
from earmark.workflow.plan import Job, once_per_run
from earmark.workflow.planning.inputs import required_labels
from earmark.workflow.planning.phones import OWN_KERNELS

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


@once_per_run
def variants(job: Job) -> list[dict[str, Any]]:
    """The config and the wildcards of each clustering."""
    options, known = job.config.experiment, set(required_labels(job)["columns"]["device"].values())
    choices = (OWN_KERNELS, "cosine", "gaussian") if options.both_kernels else (OWN_KERNELS,)
    found = []
    for setting in _settings(options.sweep):
        swept = make_config(job.config.model_dump(), setting)
        for seed in range(swept.seed, swept.seed + options.seeds):
            config = swept.model_copy(update={"seed": seed, "devices": swept.devices or len(known)})
            found += [
                {"config": config, "setting": setting, "method": method, "choices": choices}
                for method in options.methods or [*job.config.all_methods(), CHANNEL]
            ]
    return found


def runs(job: Job) -> list[dict[str, Any]]:
    """What the report says of each clustering."""
    return [
        {
            "setting": one["setting"],
            "seed": one["config"].seed,
            "method": one["method"],
            "kernels": [OWN_KERNELS] if one["method"] == CHANNEL else one["choices"],
        }
        for one in variants(job)
    ]
