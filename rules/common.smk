"""What all rules share, and the rules about the input itself.

A rule calls the function of earmark.steps that its `step` names, with its inputs and params as
arguments. `{key}` is a digest of those and of the function's code. Memory (MB) and time (minutes)
grow: a base, so much per GB of audio behind the job, and a ceiling where the work is sampled.
"""

out, grows = RUN.out, RUN.grows
ENV, STEP = "../envs/earmark.yaml", "../scripts/run_step.py"


wildcard_constraints:
    key="[0-9a-f]{20}",


checkpoint await_inputs:
    """Keys depend on the inputs' content, so inputs that a rule of yours makes must come first."""
    input:
        RUN.awaited,
    output:
        touch(out("work/await_inputs/{key}")),
    log:
        out("work/logs/await_inputs.{key}.log"),
    localrule: True


rule list_recordings:
    """One row for every file found, from the first rule to decode it."""
    input:
        readers=cases(
            inputs.reader,
            spectra=every_shard("measure_spectra"),
            speech=every_shard("detect_speech"),
            voiceprints=every_shard("take_voiceprints"),
        ),
    output:
        out("recordings.csv"),
    params:
        others=inputs.other_files,
        step="inventory.list_recordings",
    resources:
        **grows(mem_mb=(400, 30), runtime=(5, 0.1)),
    conda: ENV
    script: STEP
