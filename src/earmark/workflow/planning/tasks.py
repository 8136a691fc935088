"""The workflow's targets."""

from __future__ import annotations

from collections.abc import Callable

from earmark.config.model import Config
from earmark.workflow.planning.devices import plan_calibration, plan_devices
from earmark.workflow.planning.experiment import plan_experiment
from earmark.workflow.planning.sources import Sources
from earmark.workflow.planning.voices import plan_voices

TASKS: dict[str, Callable[[Sources], None]] = {
    "devices": plan_devices,
    "voices": plan_voices,
    "experiment": plan_experiment,
    "calibration": plan_calibration,
}


def default_tasks(config: Config) -> list[str]:
    given = [
        task for task, source in (("devices", config.audio), ("voices", config.series)) if source
    ]
    return given or ["devices", "voices"]
