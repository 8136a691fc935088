"""Earmark: which recordings were made on one phone, and which voices belong together."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from earmark.api import (
        assign,
        calibrate,
        cluster_devices,
        compare,
        examine_case,
        group_voices,
        run_experiment,
        simulate_corpus,
        trace_timeline,
        verify,
    )
    from earmark.errors import EarmarkError
    from earmark.estimators import ChannelClusterer, HybridClusterer, VoiceClusterer
    from earmark.files.bundle import load_intermediate
    from earmark.methods.classifiers.c45 import C45Classifier
    from earmark.methods.classifiers.ripper import RipperClassifier
    from earmark.methods.classifiers.scorecard import ScorecardClassifier
    from earmark.methods.voices.dtw import dtw_distances
    from earmark.version import __version__

__all__ = [
    "C45Classifier",
    "ChannelClusterer",
    "EarmarkError",
    "HybridClusterer",
    "RipperClassifier",
    "ScorecardClassifier",
    "VoiceClusterer",
    "__version__",
    "assign",
    "calibrate",
    "cluster_devices",
    "compare",
    "dtw_distances",
    "examine_case",
    "group_voices",
    "load_intermediate",
    "run_experiment",
    "simulate_corpus",
    "trace_timeline",
    "verify",
]
_MODULES = {
    "api": (
        *("assign", "calibrate", "cluster_devices", "compare", "examine_case"),
        *("group_voices", "run_experiment", "simulate_corpus", "trace_timeline", "verify"),
    ),
    "methods.classifiers.c45": ("C45Classifier",),
    "methods.classifiers.ripper": ("RipperClassifier",),
    "methods.classifiers.scorecard": ("ScorecardClassifier",),
    "errors": ("EarmarkError",),
    "estimators": ("ChannelClusterer", "HybridClusterer", "VoiceClusterer"),
    "files.bundle": ("load_intermediate",),
    "version": ("__version__",),
    "methods.voices.dtw": ("dtw_distances",),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command and each job load only what they need."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"earmark.{module}"), name)
    raise AttributeError(f"module 'earmark' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
