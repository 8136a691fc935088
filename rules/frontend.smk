"""Per shard: from audio files to frames and spectra."""


rule measure_spectra:
    """Long-term spectra of the quiet and the loud frames, for the channel method."""
    output:
        out("work/measure_spectra/{shard}.{key}.npz"),
    params:
        source=inputs.first_audio,
        ahead=case.voiceprints_ahead,
        step="spectra.measure_spectra",
    resources:
        **grows(mem_mb=(800, 500), runtime=(5, 20)),
    conda: ENV
    script: STEP


rule detect_speech:
    """Energy-based voice activity detection."""
    output:
        out("work/detect_speech/{shard}.{key}.npz"),
    params:
        section("frames"),
        section("vad"),
        source=inputs.shard_audio,
        step="vad.detect_speech",
    group: "frontend"
    resources:
        **grows(mem_mb=(600, 200), runtime=(5, 20)),
    conda: ENV
    script: STEP


rule compute_mfcc:
    """13 MFCCs with deltas and double deltas, of the speech frames."""
    input:
        speech=output_of("detect_speech"),
    output:
        out("work/compute_mfcc/{shard}.{key}.npz"),
    params:
        section("frames"),
        section("mfcc"),
        source=inputs.shard_audio,
        step="mfcc.compute_mfcc",
    group: "frontend"
    resources:
        **grows(mem_mb=(800, 2000), runtime=(5, 20)),
    conda: ENV
    script: STEP


rule stack_contexts:
    """A sample of 624-value DCT contexts, for training the auto-encoder."""
    input:
        shard=output_of("compute_mfcc"),
    output:
        out("work/stack_contexts/{shard}.{key}.npz"),
    params:
        section("context", "width", "kept"),
        quota=phones.context_quota,
        step="context.stack_contexts",
    group: "frontend"
    resources:
        **grows(mem_mb=(1000, 2000), runtime=(5, 2)),
    conda: ENV
    script: STEP


rule compute_lpc:
    """The voice paper's 12 LPC cepstra."""
    input:
        speech=output_of("detect_speech"),
    output:
        out("work/compute_lpc/{shard}.{key}.npz"),
    params:
        section("frames"),
        source=inputs.shard_audio,
        step="lpc.compute_lpc",
    resources:
        **grows(mem_mb=(800, 2000), runtime=(5, 30)),
    conda: ENV
    script: STEP


rule apply_own_feature:
    """A researcher's own function of the samples."""
    output:
        out("work/apply_own_feature/{feature}.{shard}.{key}.npz"),
    params:
        phones.own_function,
        source=inputs.shard_audio,
        step="own.apply_own_feature",
    resources:
        **grows(mem_mb=(1500, 2000), runtime=(10, 100)),
    conda: ENV
    script: STEP


rule store_own_vectors:
    """A researcher's precomputed vectors, in the shards' order."""
    input:
        shards=every_shard("measure_spectra"),
    output:
        out("work/store_own_vectors/{feature}.{key}.npz"),
    params:
        table=phones.own_table,
        root=inputs.root,
        step="own.store_own_vectors",
    resources:
        **grows(mem_mb=(600, 500), runtime=(5, 1)),
    conda: ENV
    script: STEP
