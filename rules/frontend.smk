"""Per shard: from audio files to frames and spectra."""


# Long-term spectra of the quiet and the loud frames, for the channel method.
use rule step as measure_spectra with:
    output:
        RUN.bundle("measure_spectra"),
    resources:
        mem_mb=RUN.grows(800, 500),
        runtime=RUN.grows(5, 20),


# Energy-based voice activity detection.
use rule step as detect_speech with:
    output:
        RUN.bundle("detect_speech"),
    group:
        "frontend"
    resources:
        mem_mb=RUN.grows(600, 200),
        runtime=RUN.grows(5, 20),


# 13 MFCCs with deltas and double deltas, of the speech frames.
use rule step as compute_mfcc with:
    output:
        RUN.bundle("compute_mfcc"),
    group:
        "frontend"
    resources:
        mem_mb=RUN.grows(800, 2000),
        runtime=RUN.grows(5, 20),


# A sample of 624-value DCT contexts, for training the auto-encoder.
use rule step as stack_contexts with:
    output:
        RUN.bundle("stack_contexts"),
    group:
        "frontend"
    resources:
        mem_mb=RUN.grows(1000, 2000),
        runtime=RUN.grows(5, 2),


# The voice paper's 12 LPC cepstra.
use rule step as compute_lpc with:
    output:
        RUN.bundle("compute_lpc"),
    resources:
        mem_mb=RUN.grows(800, 2000),
        runtime=RUN.grows(5, 30),


# A researcher's own function of the samples.
use rule step as apply_own_feature with:
    output:
        RUN.bundle("apply_own_feature"),
    resources:
        mem_mb=RUN.grows(1500, 2000),
        runtime=RUN.grows(10, 100),


# A researcher's precomputed vectors, in the shards' order.
use rule step as store_own_vectors with:
    output:
        RUN.bundle("store_own_vectors"),
    resources:
        mem_mb=RUN.grows(600, 500),
        runtime=RUN.grows(5, 1),
