"""From features to clusters of phones, and their report."""

# Each recording's vector of the feature that `{feature}` names.
VECTORS = cases(
    phones.feature_kind,
    mfcc=every_shard("average_frames"),
    ivector=every_shard("extract_ivectors"),
    gs=every_shard("adapt_means", frames="mfcc"),
    dbf=every_shard("encode_frames"),
    dr=every_shard("adapt_means", frames="bottlenecks"),
    function=every_shard("apply_own_feature"),
    vectors=[output_of("store_own_vectors")],
)


rule find_channels:
    """The channel method's search, which also estimates the number of phones."""
    input:
        spectra=every_shard("measure_spectra"),
    output:
        out("work/find_channels/{key}.npz"),
    params:
        section("channel", "anchors"),
        seed=setting("seed"),
        step="channel.find_channels",
    resources:
        **grows(mem_mb=(800, 1000, 3000), runtime=(10, 1)),
    conda: ENV
    script: STEP


rule place_recordings:
    """Its clusters at the count asked for, with each recording's confidence."""
    input:
        spectra=every_shard("measure_spectra"),
        search=output_of("find_channels"),
    output:
        out("work/place_recordings/{key}.npz"),
    params:
        section("channel", "min_confidence"),
        devices=phones.count,
        step="channel.place_recordings",
    resources:
        **grows(mem_mb=(800, 300), runtime=(5, 1)),
    conda: ENV
    script: STEP


rule embed_features:
    """Kernel and spectral embedding of one feature, or of several under Fusion-1 or Fusion-2."""
    input:
        views=for_each(phones.features, VECTORS),
        search=when(phones.count_is_unknown, output_of("find_channels")),
    output:
        out("work/embed_features/{features}.{kernels}.{key}.npz"),
    params:
        section("spectral"),
        phones.kernel_settings,
        devices=phones.count,
        step="spectral.embed_features",
    threads: 4
    resources:
        **grows(mem_mb=(1000, 3000, 3800), runtime=(10, 5)),
    conda: ENV
    script: STEP


rule run_kmeans:
    """Fusion-3 and k-means, under each choice of kernel."""
    input:
        variants=for_each(
            phones.kernel_choices, for_each(phones.embeddings, output_of("embed_features"))
        ),
    output:
        out("work/run_kmeans/{method}.{choices}.{key}.npz"),
    params:
        section("kmeans"),
        seed=setting("seed"),
        step="kmeans.run_kmeans",
    resources:
        **grows(mem_mb=(600, 200), runtime=(5, 1)),
    conda: ENV
    script: STEP


rule report_devices:
    """clusters.csv, the saved model and the report."""
    input:
        spectra=every_shard("measure_spectra"),
        channel=output_of("place_recordings"),
        paper=when(
            phones.is_paper_method,
            output_of("run_kmeans", method=setting("method"), choices=("own",)),
        ),
    output:
        out("devices/clusters.csv"),
        out("devices/links.csv"),
        out("devices/summary.txt"),
        out("devices/run.json"),
        report(out("devices/report.html"), category="Devices"),
        directory(out("devices/model")),
    params:
        method=setting("method"),
        labels=inputs.device_labels,
        others=inputs.other_files,
        is_demo=inputs.is_demo,
        root=inputs.root,
        provenance=inputs.provenance,
        step="devices.report_devices",
    threads: 2
    resources:
        **grows(mem_mb=(1000, 300), runtime=(10, 1)),
    conda: ENV
    script: STEP


rule calibrate:
    """A scorer and its map to likelihood ratios, from labelled recordings."""
    input:
        spectra=every_shard("measure_spectra"),
        own=when(phones.own_method, given(VECTORS, feature=phones.own_method)),
    output:
        out("calibration/model.json"),
        out("calibration/arrays.npz"),
        out("calibration/metrics.csv"),
        out("calibration/summary.txt"),
        out("calibration/run.json"),
        report(out("calibration/report.html"), category="Calibration"),
        report(out("calibration/det.png"), category="Calibration"),
        report(out("calibration/tippett.png"), category="Calibration"),
    params:
        labels=inputs.required_labels,
        method=setting("method"),
        embedding=when(phones.own_method, given(phones.own_stamp, feature=phones.own_method)),
        seed=setting("seed"),
        others=inputs.other_files,
        root=inputs.root,
        provenance=inputs.provenance,
        step="calibration.calibrate",
    threads: 4
    resources:
        **grows(mem_mb=(1500, 300), runtime=(10, 1)),
    conda: ENV
    script: STEP
