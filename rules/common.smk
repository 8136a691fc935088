"""What all rules share.

A job's `key` is a digest of its settings, code and inputs (see earmark.workflow.plan), and the
plan gives the inputs for a key. Memory is in MB and time in minutes: a base, plus so much per
GB of audio behind the job, up to a ceiling where the work is sampled.
"""


wildcard_constraints:
    key="[0-9a-f]{20}",


# The pattern of the other rules. Each runs the function of its own name in earmark.steps.
rule step:
    input:
        RUN.inputs(),
    output:
        RUN.bundle("step"),
    params:
        job=RUN.job(),
    log:
        RUN.path("work/logs/{key}.log"),
    benchmark:
        RUN.path("work/benchmarks/{key}.tsv")
    threads: RUN.threads()
    resources:
        mem_mb=RUN.grows(1000, 1000),
        runtime=RUN.grows(10, 10),
    conda:
        "../envs/earmark.yaml"
    script:
        "../scripts/run_step.py"


# Results have fixed names, so each takes a marker of its key as an input: a new key reruns it.
rule mark_current:
    localrule: True
    output:
        touch(RUN.path("work/current/{result}")),
    log:
        RUN.path("work/logs/current/{result}.log"),
    threads: 1
    resources:
        mem_mb=100,
        runtime=1,


# One row for every file found.
use rule step as list_recordings with:
    input:
        RUN.inputs("list_recordings"),
    output:
        RUN.path("recordings.csv"),
    params:
        job=RUN.job("list_recordings"),
    log:
        RUN.path("work/logs/list_recordings.log"),
    benchmark:
        RUN.path("work/benchmarks/list_recordings.tsv")
    threads: RUN.threads("list_recordings")
    resources:
        mem_mb=RUN.grows(400, 30, result="list_recordings"),
        runtime=RUN.grows(5, 0.1, result="list_recordings"),
