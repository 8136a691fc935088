"""Shared models, and the per-shard features that they give."""


# Mean MFCCs.
use rule step as average_frames with:
    output:
        RUN.bundle("average_frames"),
    resources:
        mem_mb=RUN.grows(500, 1000),
        runtime=RUN.grows(5, 2),


# The universal background model, by EM on sampled frames.
use rule step as train_ubm with:
    output:
        RUN.bundle("train_ubm"),
    resources:
        mem_mb=RUN.grows(1000, 1000, 2500),
        runtime=RUN.grows(10, 1),


# Each recording's counts and offsets under the UBM.
use rule step as collect_statistics with:
    output:
        RUN.bundle("collect_statistics"),
    group:
        "statistics"
    resources:
        mem_mb=RUN.grows(800, 2000),
        runtime=RUN.grows(5, 10),


# MAP supervectors.
use rule step as adapt_means with:
    output:
        RUN.bundle("adapt_means"),
    group:
        "statistics"
    resources:
        mem_mb=RUN.grows(800, 2000),
        runtime=RUN.grows(5, 2),


# The total-variability model, by EM on sampled recordings.
use rule step as train_variability with:
    output:
        RUN.bundle("train_variability"),
    resources:
        mem_mb=RUN.grows(1000, 1500, 3000),
        runtime=RUN.grows(15, 1),


# i-vectors.
use rule step as extract_ivectors with:
    output:
        RUN.bundle("extract_ivectors"),
    resources:
        mem_mb=RUN.grows(800, 2000),
        runtime=RUN.grows(5, 5),


# The auto-encoder, in Lightning.
use rule step as train_autoencoder with:
    output:
        RUN.bundle("train_autoencoder"),
    resources:
        mem_mb=RUN.grows(2000, 500, 3000),
        runtime=RUN.grows(20, 1),
        **RUN.gpus(),
    conda:
        "../envs/training.yaml"


# Frame-level bottlenecks, from contexts stacked on the fly, and their means.
use rule step as encode_frames with:
    output:
        RUN.bundle("encode_frames"),
    resources:
        mem_mb=RUN.grows(800, 3000),
        runtime=RUN.grows(5, 30),
