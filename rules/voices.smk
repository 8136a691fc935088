"""From voiceprints or series to a hierarchy of voices, and to rules for them."""

CEPSTRA = setting("voices.cepstra")
SUPERVECTORS = when(voices.is_supervector, every_shard("adapt_means", frames=CEPSTRA))
BLOCKS = for_each(voices.blocks, output_of("warp_block"))
OWN_VECTORS = given(VECTORS, feature=voices.own_embedding)
HIERARCHY = when(voices.is_voiceprint, output_of("link_speakers"), output_of("link_voices"))
CUT = when(voices.is_voiceprint, output_of("cut_speakers"), output_of("cut_hierarchy"))


rule take_voiceprints:
    """Each recording's voiceprint, seconds of speech and phonetic measures."""
    input:
        spectra=when(case.is_wanted, aside(output_of("measure_spectra"))),
    output:
        out("work/take_voiceprints/{shard}.{key}.npz"),
    params:
        source=inputs.first_audio,
        code=case.voiceprint_code,
        step="speakers.take_voiceprints",
    resources:
        **grows(mem_mb=(500, 400), runtime=(5, 10)),
    conda: ENV
    script: STEP


rule link_speakers:
    """The hierarchy of the voiceprints, or of a user's embedding, and the odds of its mergers."""
    input:
        shards=every_shard("take_voiceprints"),
        own=when(voices.own_embedding, OWN_VECTORS),
    output:
        out("work/link_speakers/{key}.npz"),
    params:
        room=voices.room,
        step="speakers.link_speakers",
    resources:
        **grows(mem_mb=(1000, 400), runtime=(5, 1)),
    conda: ENV
    script: STEP


rule cut_speakers:
    """Groups at the given or the likeliest count, with each recording's confidence."""
    input:
        hierarchy=output_of("link_speakers"),
    output:
        out("work/cut_speakers/{key}.npz"),
    params:
        groups=voices.groups,
        step="speakers.cut_speakers",
    resources:
        **grows(mem_mb=(600, 200), runtime=(5, 1)),
    conda: ENV
    script: STEP


rule learn_phonetic_rules:
    """One short tree on pitch, formants, speaking rate and voice quality."""
    input:
        hierarchy=output_of("link_speakers"),
        cut=when(voices.learns_groups, CUT),
    output:
        out("work/learn_phonetic_rules/{key}.npz"),
    params:
        section("classifiers", "folds"),
        voices.target,
        seed=setting("seed"),
        step="rules.learn_phonetic_rules",
    resources:
        **grows(mem_mb=(600, 100), runtime=(10, 1)),
    conda: ENV
    script: STEP


rule gather_series:
    """Series files, or the shards' cepstra, as one set."""
    input:
        shards=when(voices.is_audio, every_shard(FRAMES, frames=CEPSTRA)),
    output:
        out("work/gather_series/{key}.npz"),
    params:
        section("classifiers", "steps"),
        voices.gathering,
        step="series.gather_series",
    resources:
        **grows(mem_mb=(800, 2000), runtime=(5, 2)),
    conda: ENV
    script: STEP


rule warp_block:
    """One block of the all-pairs DTW."""
    input:
        series=output_of("gather_series"),
    output:
        out("work/warp_block/{distance}.{block}.{key}.npz"),
    params:
        voices.block,
        space=voices.space,
        step="hierarchy.warp_block",
    threads: 2
    resources:
        **grows(mem_mb=(1000, 2000), runtime=(30, 2)),
    conda: ENV
    script: STEP


rule link_voices:
    """Distances and SciPy's linkage."""
    input:
        series=output_of("gather_series"),
        blocks=when(voices.is_warped, BLOCKS),
        vectors=SUPERVECTORS,
    output:
        out("work/link_voices/{key}.npz"),
    params:
        section("voices", "linkage"),
        space=voices.space,
        step="hierarchy.link_voices",
    threads: 2
    resources:
        **grows(mem_mb=(1500, 3000, 4000), runtime=(10, 5)),
    conda: ENV
    script: STEP


rule cut_hierarchy:
    """Groups at the given or the estimated count."""
    input:
        series=output_of("gather_series"),
        hierarchy=output_of("link_voices"),
    output:
        out("work/cut_hierarchy/{key}.npz"),
    params:
        section("voices", "groups"),
        step="hierarchy.cut_hierarchy",
    resources:
        **grows(mem_mb=(600, 500), runtime=(5, 1)),
    conda: ENV
    script: STEP


rule compare_distances:
    """With labels: how well each distance recovers them."""
    input:
        series=output_of("gather_series"),
        hierarchy=output_of("link_voices"),
        warped=for_each(voices.compared, BLOCKS),
    output:
        out("work/compare_distances/{key}.npz"),
    params:
        section("voices", "linkage"),
        names=voices.compared_names,
        space=voices.space,
        labels=voices.labels,
        step="hierarchy.compare_distances",
    resources:
        **grows(mem_mb=(1500, 3000, 4000), runtime=(30, 60)),
    conda: ENV
    script: STEP


rule learn_rules:
    """Cross-validation and the final fit of C4.5, RIPPER and the scorecard."""
    input:
        series=output_of("gather_series"),
        cut=when(voices.learns_groups, CUT),
    output:
        out("work/learn_rules/{key}.npz"),
    params:
        section("classifiers", "folds", "max_rules"),
        voices.target,
        seed=setting("seed"),
        step="rules.learn_rules",
    threads: 2
    resources:
        **grows(mem_mb=(1000, 1000), runtime=(20, 30)),
    conda: ENV
    script: STEP


rule report_voices:
    """groups.csv, the rules, the saved model and the report."""
    input:
        series=when(voices.has_series, output_of("gather_series")),
        hierarchy=HIERARCHY,
        cut=CUT,
        rules=when(voices.is_voiceprint, output_of("learn_phonetic_rules"), output_of("learn_rules")),
        more_rules=when(voices.adds_paper_tables, output_of("learn_rules")),
        comparison=when(voices.is_compared, output_of("compare_distances")),
        readers=when(
            voices.is_voiceprint,
            every_shard("take_voiceprints"),
            when(voices.is_audio, every_shard("detect_speech")),
        ),
        ubm=when(voices.is_supervector, output_of("train_ubm", frames=CEPSTRA)),
        vectors=when(voices.own_embedding, OWN_VECTORS, SUPERVECTORS),
    output:
        out("voices/groups.csv"),
        out("voices/dendrogram.nwk"),
        out("voices/summary.txt"),
        out("voices/run.json"),
        report(out("voices/classifiers.csv"), category="Voices"),
        report(out("voices/distances.csv"), category="Voices"),
        report(out("voices/rules.txt"), category="Voices"),
        report(out("voices/dendrogram.png"), category="Voices"),
        report(out("voices/tree.png"), category="Voices"),
        report(out("voices/report.html"), category="Voices"),
        directory(out("voices/model")),
    params:
        section("voices", "linkage", "label"),
        voices.account,
        space=voices.space,
        labels=voices.labels,
        embedding=when(voices.own_embedding, given(phones.own_stamp, feature=voices.own_embedding)),
        is_demo=inputs.is_demo,
        root=when(voices.is_audio, inputs.root),
        provenance=inputs.provenance,
        step="voices.report_voices",
    resources:
        **grows(mem_mb=(1500, 2000), runtime=(10, 2)),
    conda: ENV
    script: STEP
