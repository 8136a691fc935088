"""The phone paper's tables and figures."""


# Scores of every method, kernel, seed and swept setting.
use rule step as report_experiment with:
    input:
        RUN.inputs("report_experiment"),
    output:
        RUN.path(results.EXPERIMENT_SUMMARY),
        [report(RUN.path(name), category="Experiment") for name in results.EXPERIMENT_FILES],
        report(
            directory(RUN.path(results.EXPERIMENT_CONFUSION)),
            patterns=["{method}.png"],
            category="Confusion matrices",
        ),
    params:
        job=RUN.job("report_experiment"),
    log:
        RUN.path("work/logs/report_experiment.log"),
    benchmark:
        RUN.path("work/benchmarks/report_experiment.tsv")
    threads: RUN.threads("report_experiment")
    resources:
        mem_mb=RUN.grows(1000, 200, result="report_experiment"),
        runtime=RUN.grows(10, 1, result="report_experiment"),
