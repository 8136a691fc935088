"""Shared models, and the per-shard features that they give."""

# One shard's frames, of the kind that `{frames}` names.
FRAMES = cases(
    "frames",
    mfcc=output_of("compute_mfcc"),
    lpc=output_of("compute_lpc"),
    bottlenecks=output_of("encode_frames"),
)


rule average_frames:
    """Mean MFCCs."""
    input:
        shard=output_of("compute_mfcc"),
    output:
        out("work/average_frames/{shard}.{key}.npz"),
    params:
        step="mfcc.average_frames",
    resources:
        **grows(mem_mb=(500, 1000), runtime=(5, 2)),
    conda: ENV
    script: STEP


rule train_ubm:
    """The universal background model, by EM on sampled frames."""
    input:
        shards=every_shard(FRAMES),
    output:
        out("work/train_ubm/{frames}.{key}.npz"),
    params:
        section("ubm"),
        seed=setting("seed"),
        step="ubm.train_ubm",
    threads: 8
    resources:
        **grows(mem_mb=(1000, 1000, 2500), runtime=(10, 1)),
    conda: ENV
    script: STEP


rule collect_statistics:
    """Each recording's counts and offsets under the UBM."""
    input:
        shard=FRAMES,
        ubm=output_of("train_ubm"),
    output:
        out("work/collect_statistics/{frames}.{shard}.{key}.npz"),
    params:
        step="ubm.collect_statistics",
    group: "statistics"
    resources:
        **grows(mem_mb=(800, 2000), runtime=(5, 10)),
    conda: ENV
    script: STEP


rule adapt_means:
    """MAP supervectors."""
    input:
        shard=output_of("collect_statistics"),
    output:
        out("work/adapt_means/{frames}.{shard}.{key}.npz"),
    params:
        section("supervector"),
        step="ubm.adapt_means",
    group: "statistics"
    resources:
        **grows(mem_mb=(800, 2000), runtime=(5, 2)),
    conda: ENV
    script: STEP


rule train_variability:
    """The total-variability model, by EM on sampled recordings."""
    input:
        shards=every_shard("collect_statistics", frames="mfcc"),
    output:
        out("work/train_variability/{key}.npz"),
    params:
        section("ivector"),
        seed=setting("seed"),
        step="ivector.train_variability",
    threads: 4
    resources:
        **grows(mem_mb=(1000, 1500, 3000), runtime=(15, 1)),
    conda: ENV
    script: STEP


rule extract_ivectors:
    """i-vectors."""
    input:
        shard=output_of("collect_statistics", frames="mfcc"),
        model=output_of("train_variability"),
    output:
        out("work/extract_ivectors/{shard}.{key}.npz"),
    params:
        step="ivector.extract_ivectors",
    resources:
        **grows(mem_mb=(800, 2000), runtime=(5, 5)),
    conda: ENV
    script: STEP


rule train_autoencoder:
    """The auto-encoder, in Lightning."""
    input:
        shards=every_shard("stack_contexts"),
    output:
        out("work/train_autoencoder/{key}.npz"),
    params:
        section("context"),
        training=section("autoencoder"),
        gpus=setting("resources.gpus"),
        seed=setting("seed"),
        step="autoencoder.train_autoencoder",
    threads: RUN.config.autoencoder.threads
    priority: -1  # other jobs can use the cores while its libraries load
    resources:
        **grows(mem_mb=(2000, 500, 3000), runtime=(20, 1)),
        **({"gpu": 1} if RUN.config.resources.gpus else {}),
    conda: "../envs/training.yaml"
    script: STEP


rule encode_frames:
    """Frame-level bottlenecks, from contexts stacked on the fly, and their means."""
    input:
        shard=output_of("compute_mfcc"),
        encoder=output_of("train_autoencoder"),
    output:
        out("work/encode_frames/{shard}.{key}.npz"),
    params:
        step="bottlenecks.encode_frames",
    resources:
        **grows(mem_mb=(800, 3000), runtime=(5, 30)),
    conda: ENV
    script: STEP
