"""Where the phone changes inside a recording. `measure_spectra` traces each file it decodes."""


rule report_timeline:
    """parts.csv, and the report with a spectrogram of each file that holds several chains."""
    input:
        spectra=every_shard("measure_spectra"),
    output:
        out("timeline/parts.csv"),
        out("timeline/summary.txt"),
        out("timeline/run.json"),
        report(out("timeline/report.html"), category="Timeline"),
    params:
        others=inputs.other_files,
        root=inputs.root,
        provenance=inputs.provenance,
        step="timeline.report_timeline",
    threads: 2
    resources:
        **grows(mem_mb=(800, 100), runtime=(10, 1)),
    conda: ENV
    script: STEP
