"""The steps that cluster recordings by phone, and those that calibrate a comparison."""

from __future__ import annotations

from collections.abc import Sequence

from earmark.errors import EarmarkError
from earmark.files.labels import Labels
from earmark.methods.clustering.methods import CHANNEL
from earmark.workflow.planning import results
from earmark.workflow.planning.features import Features
from earmark.workflow.planning.sources import Sources
from earmark.workflow.step import Step

OWN_KERNELS = "own"


def search_channels(features: Features) -> Step:
    settings = {"anchors": features.config.channel.anchors, "seed": features.config.seed}
    return features.add("channel:find_channels", {"spectra": features.spectra}, settings, threads=4)


def channel_clusters(features: Features, devices: int | None) -> Step:
    return features.add(
        "channel:place_recordings",
        {"spectra": features.spectra, "search": search_channels(features)},
        {"devices": devices, "min_confidence": features.config.channel.min_confidence},
        threads=4,
    )


def paper_clusters(
    features: Features, name: str, devices: int | None, kernels: Sequence[str] = (OWN_KERNELS,)
) -> Step:
    """One step that clusters under each of `kernels`. Without `devices`, `channel` counts."""
    config = features.config
    names, fusion = config.all_methods()[name]
    assert names is not None
    count = {} if devices else {"search": search_channels(features)}

    def embed(group: Sequence[str], kernel: str) -> Step:
        kinds = [
            config.kernel_of(feature) if kernel == OWN_KERNELS else kernel for feature in group
        ]
        joined = fusion == 1 and len(group) > 1
        kinds = kinds[:1] if joined else kinds
        settings = {"kernels": kinds, "devices": devices, "anchors": config.spectral.anchors}
        settings["neighbours"] = config.kernels.neighbours if "gaussian" in kinds else 0
        inputs = {"views": [features.vectors(feature) for feature in group], **count}
        return features.add("spectral:embed_features", inputs, settings, threads=4)

    groups = [[feature] for feature in names] if fusion == 3 else [list(names)]
    variants = [[embed(group, kernel) for group in groups] for kernel in kernels]
    settings = {"starts": config.kmeans.starts, "seed": config.seed}
    return features.add("kmeans:run_kmeans", {"variants": variants}, settings)


def required_labels(sources: Sources, task: str) -> Labels:
    labels = sources.labels()
    if labels is None:
        raise EarmarkError(f"{task} needs labels: give --labels CSV or --labels folders.")
    return labels


def plan_devices(sources: Sources) -> None:
    config = sources.config
    features, labels = Features(sources, config), sources.labels(needs=None)
    inputs = {"spectra": features.spectra, "channel": channel_clusters(features, config.devices)}
    if config.method != CHANNEL:
        inputs["paper"] = paper_clusters(features, config.method, config.devices)
    settings = sources.account(features.spectra) | {"labels": labels and vars(labels)}
    sources.plan.add(
        "devices:report_devices",
        inputs,
        settings | {"method": config.method, "clips": config.report.clips},
        aside={"root": str(sources.root), "provenance": sources.provenance()},
        results=results.DEVICES,
        threads=2,
    )


def plan_calibration(sources: Sources) -> None:
    labels, spectra = (
        required_labels(sources, "Calibration"),
        Features(sources, sources.config).spectra,
    )
    sources.account(spectra)
    sources.plan.add(
        "calibration:calibrate",
        {"spectra": spectra},
        {"labels": vars(labels), "seed": sources.config.seed},
        results=results.CALIBRATION,
        threads=4,
    )
