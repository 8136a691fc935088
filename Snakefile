"""Earmark: which recordings share a phone, and which voices belong together.

docs/workflow.md explains how to read these rules, and how to use them from your own.
"""

from pathlib import Path

from earmark.workflow.edges import (
    aside,
    cases,
    every_shard,
    for_each,
    given,
    output_of,
    section,
    setting,
    when,
)
from earmark.workflow.planning import case, experiment, inputs, phones, voices
from earmark.workflow.rules import connect


configfile: Path(workflow.snakefile).parent / "config" / "config.yaml"


RUN = connect(workflow, config)


include: "rules/common.smk"
include: "rules/frontend.smk"
include: "rules/models.smk"
include: "rules/devices.smk"
include: "rules/experiment.smk"
include: "rules/voices.smk"
include: "rules/timeline.smk"
include: "rules/case.smk"


rule all:
    """With `audio`: devices. With `series`: voices. With neither: both, on the demo."""
    input:
        when(inputs.has_audio, output_of("devices")),
        when(inputs.has_series, output_of("voices")),


rule devices:
    input:
        output_of("list_recordings"),
        output_of("report_devices"),


rule voices:
    input:
        output_of("report_voices"),
        when(voices.is_audio, output_of("list_recordings", reader=voices.reader)),


rule voice_groups:
    """The groups alone, without rules or report."""
    input:
        CUT,


rule timeline:
    input:
        output_of("list_recordings"),
        output_of("report_timeline"),


rule case:
    input:
        output_of("devices"),
        output_of("timeline"),
        when(case.has_voices, output_of("voices")),
        output_of("report_case"),


rule experiment:
    input:
        output_of("list_recordings"),
        output_of("report_experiment"),


rule calibration:
    input:
        output_of("list_recordings"),
        output_of("calibrate"),


RUN.adopt(rules, checkpoints)
