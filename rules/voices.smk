"""From series to a hierarchy of voices, and to rules for them."""


# Series files, or the shards' cepstra, as one set.
use rule step as gather_series with:
    output:
        RUN.bundle("gather_series"),
    resources:
        mem_mb=RUN.grows(800, 2000),
        runtime=RUN.grows(5, 2),


# One block of the all-pairs DTW.
use rule step as warp_block with:
    output:
        RUN.bundle("warp_block"),
    resources:
        mem_mb=RUN.grows(1000, 2000),
        runtime=RUN.grows(30, 2),


# Distances and SciPy's linkage.
use rule step as link_voices with:
    output:
        RUN.bundle("link_voices"),
    resources:
        mem_mb=RUN.grows(1500, 3000, 4000),
        runtime=RUN.grows(10, 5),


# Groups at the given or the estimated count.
use rule step as cut_hierarchy with:
    output:
        RUN.bundle("cut_hierarchy"),
    resources:
        mem_mb=RUN.grows(600, 500),
        runtime=RUN.grows(5, 1),


# With labels: how well each distance recovers them.
use rule step as compare_distances with:
    output:
        RUN.bundle("compare_distances"),
    resources:
        mem_mb=RUN.grows(1500, 3000, 4000),
        runtime=RUN.grows(30, 60),


# Cross-validation and the final fit of C4.5, RIPPER and the scorecard.
use rule step as learn_rules with:
    output:
        RUN.bundle("learn_rules"),
    resources:
        mem_mb=RUN.grows(1000, 1000),
        runtime=RUN.grows(20, 30),


# groups.csv, the rules, the saved model and the report.
use rule step as report_voices with:
    input:
        RUN.inputs("report_voices"),
    output:
        [RUN.path(name) for name in results.VOICES_FILES],
        [report(RUN.path(name), category="Voices") for name in results.VOICES_SHOWN],
        directory(RUN.path(results.VOICES_MODEL)),
    params:
        job=RUN.job("report_voices"),
    log:
        RUN.path("work/logs/report_voices.log"),
    benchmark:
        RUN.path("work/benchmarks/report_voices.tsv")
    threads: RUN.threads("report_voices")
    resources:
        mem_mb=RUN.grows(1500, 2000, result="report_voices"),
        runtime=RUN.grows(10, 2, result="report_voices"),
