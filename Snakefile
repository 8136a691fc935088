"""Earmark: which recordings share a phone, and which voices belong together."""

from pathlib import Path

from earmark.workflow.planning import results
from earmark.workflow.bridge import Bridge


configfile: Path(workflow.basedir, "config", "config.yaml")


RUN = Bridge(config, workflow.is_main_process, workflow.output_settings.dryrun)


include: "rules/common.smk"
include: "rules/frontend.smk"
include: "rules/models.smk"
include: "rules/devices.smk"
include: "rules/experiment.smk"
include: "rules/voices.smk"


# With `audio`: devices. With `series`: voices. With neither: both, on the demo.
rule all:
    default_target: True
    input:
        RUN.target("all"),


rule devices:
    input:
        RUN.target("devices"),


rule voices:
    input:
        RUN.target("voices"),


rule experiment:
    input:
        RUN.target("experiment"),


rule calibration:
    input:
        RUN.target("calibration"),


onstart:
    RUN.on_start()


onsuccess:
    RUN.on_success()


onerror:
    RUN.on_error()
