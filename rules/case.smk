"""From exhibits and references to handsets, people and phones."""

REFERENCES = for_each(case.batches, output_of("measure_references"))


rule measure_references:
    """As `measure_spectra`, for the recordings that were made on the seized handsets."""
    output:
        out("work/measure_references/{batch}.{key}.npz"),
    params:
        source=case.batch_audio,
        step="spectra.measure_spectra",
    resources:
        **grows(mem_mb=(1000, 0), runtime=(15, 0)),
    conda: ENV
    script: STEP


rule cluster_case:
    """Exhibits and references together, at several likely counts."""
    input:
        spectra=every_shard("measure_spectra"),
        reference_spectra=REFERENCES,
    output:
        out("work/cluster_case/{key}.npz"),
    params:
        section("channel", "anchors"),
        seed=setting("seed"),
        step="ladder.cluster_case",
    resources:
        **grows(mem_mb=(800, 1000, 3000), runtime=(15, 5)),
    conda: ENV
    script: STEP


rule report_case:
    """Each exhibit's handset, the table of people by phone, the findings and the report."""
    input:
        spectra=every_shard("measure_spectra"),
        reference_spectra=REFERENCES,
        ladder=output_of("cluster_case"),
        channel=output_of("place_recordings"),
        paper=when(
            phones.is_paper_method,
            output_of("run_kmeans", method=setting("method"), choices=("own",)),
        ),
        voiceprints=every_shard("take_voiceprints"),
        voices=when(case.has_voices, output_of("cut_speakers")),
    output:
        out("case/handsets.csv"),
        out("case/people.csv"),
        out("case/parts.csv"),
        out("case/findings.csv"),
        out("case/metadata.csv"),
        out("case/files.csv"),
        out("case/summary.txt"),
        out("case/run.json"),
        report(out("case/report.html"), category="Case"),
    params:
        references=case.references,
        calibration=case.calibration,
        labels=inputs.device_labels,
        others=inputs.other_files,
        is_demo=inputs.is_demo,
        root=inputs.root,
        provenance=inputs.provenance,
        step="case.report_case",
    threads: 2
    resources:
        **grows(mem_mb=(1200, 500), runtime=(10, 2)),
    conda: ENV
    script: STEP
