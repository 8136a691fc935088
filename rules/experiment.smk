"""The phone paper's tables and figures."""


rule report_experiment:
    """Scores of every method, kernel, seed and swept setting."""
    input:
        clusterings=for_each(
            experiment.variants,
            when(phones.is_paper_method, output_of("run_kmeans"), output_of("place_recordings")),
        ),
    output:
        out("experiment/summary.txt"),
        report(out("experiment/table.csv"), category="Experiment"),
        report(out("experiment/table.md"), category="Experiment"),
        report(out("experiment/table.tex"), category="Experiment"),
        report(out("experiment/kernels.csv"), category="Experiment"),
        report(out("experiment/sweep.csv"), category="Experiment"),
        report(out("experiment/runs.csv"), category="Experiment"),
        report(out("experiment/methods.png"), category="Experiment"),
        report(out("experiment/methods.pdf"), category="Experiment"),
        report(out("experiment/fusions.png"), category="Experiment"),
        report(out("experiment/fusions.pdf"), category="Experiment"),
        report(
            directory(out("experiment/confusion")),
            patterns=["{method}.png"],
            category="Confusion matrices",
        ),
    params:
        section("experiment", "published"),
        runs=experiment.runs,
        labels=inputs.required_labels,
        is_demo=inputs.is_demo,
        step="experiment.report_experiment",
    resources:
        **grows(mem_mb=(1000, 200), runtime=(10, 1)),
    conda: ENV
    script: STEP
