"""From features to clusters of phones, and their report."""


# The channel method's search, which also estimates the number of phones.
use rule step as find_channels with:
    output:
        RUN.bundle("find_channels"),
    resources:
        mem_mb=RUN.grows(800, 1000, 3000),
        runtime=RUN.grows(10, 1),


# Its clusters at the count asked for, with each recording's confidence.
use rule step as place_recordings with:
    output:
        RUN.bundle("place_recordings"),
    resources:
        mem_mb=RUN.grows(800, 300),
        runtime=RUN.grows(5, 1),


# Kernel and spectral embedding of one feature, or of several under Fusion-1 or Fusion-2.
use rule step as embed_features with:
    output:
        RUN.bundle("embed_features"),
    resources:
        mem_mb=RUN.grows(1000, 3000, 3800),
        runtime=RUN.grows(10, 5),


# Fusion-3 and k-means.
use rule step as run_kmeans with:
    output:
        RUN.bundle("run_kmeans"),
    resources:
        mem_mb=RUN.grows(600, 200),
        runtime=RUN.grows(5, 1),


# clusters.csv, the saved model and the report.
use rule step as report_devices with:
    input:
        RUN.inputs("report_devices"),
    output:
        [RUN.path(name) for name in results.DEVICES_FILES],
        report(RUN.path(results.DEVICES_REPORT), category="Devices"),
        directory(RUN.path(results.DEVICES_MODEL)),
    params:
        job=RUN.job("report_devices"),
    log:
        RUN.path("work/logs/report_devices.log"),
    benchmark:
        RUN.path("work/benchmarks/report_devices.tsv")
    threads: RUN.threads("report_devices")
    resources:
        mem_mb=RUN.grows(1000, 300, result="report_devices"),
        runtime=RUN.grows(10, 1, result="report_devices"),


# A scorer and its map to likelihood ratios, from labelled recordings.
use rule step as calibrate with:
    input:
        RUN.inputs("calibrate"),
    output:
        [RUN.path(name) for name in results.CALIBRATION_FILES],
        report([RUN.path(name) for name in results.CALIBRATION_FIGURES], category="Calibration"),
    params:
        job=RUN.job("calibrate"),
    log:
        RUN.path("work/logs/calibrate.log"),
    benchmark:
        RUN.path("work/benchmarks/calibrate.tsv")
    threads: RUN.threads("calibrate")
    resources:
        mem_mb=RUN.grows(1500, 300, result="calibrate"),
        runtime=RUN.grows(10, 1, result="calibrate"),
