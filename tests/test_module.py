"""The workflow as Snakemake's users extend it: by its files, and as a module of their own."""

import os
import re
import shutil
import subprocess

from earmark import cluster_devices, load_intermediate

from support import ROOT, column, jobs, module, rows, snakemake

CLUSTERS = "results/devices/clusters.csv"


def count(table):
    return len(set(column(table, "cluster").values()) - {""})


def test_lost_metadata_leaves_no_stale_result(corpus, tmp_path):
    user = module(tmp_path, "onsuccess:", "    print('my own handler')")
    words = ("--config", f"audio={corpus / 'audio'}", "samples=[mine]", "metod=gs")
    said = snakemake(tmp_path, *words, "devices=2", snakefile=user)
    assert "my own handler" in said and "Did you mean 'method'" in said
    assert "Results are in" in snakemake(tmp_path, *words, snakefile=user)
    assert count(tmp_path / CLUSTERS) == 3
    shutil.rmtree(tmp_path / ".snakemake")
    assert jobs(snakemake(tmp_path, *words, "devices=2", snakefile=user)) == {"report_devices": 1}
    assert count(tmp_path / CLUSTERS) == 2


def test_audio_and_vectors_from_a_users_rules_under_a_prefix(corpus, tmp_path):
    own = f"""
use rule run_kmeans from earmark as earmark_run_kmeans with:
    threads: 2

rule mine:
    default_target: True
    input:
        table="a/{CLUSTERS}",
        frames=earmark.RUN.files("compute_mfcc"),
    output:
        "shapes.txt",
    run:
        from earmark import load_intermediate
        found = [x.shape[1] for path in input.frames for x in load_intermediate(path)["frames"]]
        Path(output[0]).write_text(f"{{len(found)}} {{set(found)}}")

rule fetch:
    output:
        directory("a/results/audio"),
    shell:
        "cp -r {corpus / "audio"} {{output}}"

rule embed:
    input:
        "a/results/audio",
    output:
        "vectors.csv",
    shell:
        "cp given.csv {{output}}"
"""
    truth = column(corpus / "labels.csv", "device")
    first = min(truth.values())
    lines = [f"{path},{int(name == first)},{int(name != first)}" for path, name in truth.items()]
    (tmp_path / "given.csv").write_text("\n".join(["path,x,y", *lines]))
    config = {"audio": "a/results/audio", "method": "mine", "devices": 2}
    config["features"] = {"mine": {"vectors": "vectors.csv"}}
    use = "use rule * from earmark as earmark_*"
    user = module(tmp_path, own, use=use, config=config, prefix="a")

    snakemake(tmp_path, snakefile=user)
    assert (tmp_path / "shapes.txt").read_text() == "36 {39}"
    found = column(tmp_path / "a" / CLUSTERS, "cluster")
    assert {path for path, cluster in found.items() if cluster == "2"} == {
        path for path, name in truth.items() if name == first
    }
    assert "Nothing to be done" in snakemake(tmp_path, snakefile=user)


def test_a_path_that_a_dry_run_printed_is_a_target(corpus, tmp_path):
    config = ("--config", f"audio={corpus / 'audio'}", "method=gs")
    printed = snakemake(tmp_path, "-n", *config)
    path = re.search(r"results/work/compute_mfcc/shard-\w+\.\w{20}\.npz", printed)[0]
    assert jobs(snakemake(tmp_path, path, *config)) == {"detect_speech": 1, "compute_mfcc": 1}
    assert (tmp_path / path).exists()
    said = snakemake(tmp_path, path, *config, "mfcc={filters: 30}", status=2)
    assert "no file of compute_mfcc" in said and "Traceback" not in said


def test_the_api_and_snakemake_read_the_same_graph(corpus, tmp_path):
    cluster_devices(corpus / "audio", 3, method="mfcc", out=tmp_path / "results")
    config = ("--config", f"audio={corpus / 'audio'}", "method=mfcc", "devices=3")
    assert jobs(snakemake(tmp_path, "-n", *config)) == {}
    assert len(rows(tmp_path / CLUSTERS)) == 36


def test_the_layout_that_snakedeploy_writes_with_files_made_one_by_one(corpus, tmp_path):
    """Its Snakefile reads the module from a repository, at a tag."""
    (source := tmp_path / "source").mkdir()
    for name in ("rules", "scripts", "envs", "config"):
        shutil.copytree(ROOT / name, source / name)
    shutil.copy(ROOT / "Snakefile", source)
    commit = "git -c user.name=x -c user.email=x@example.org commit -qm x"
    subprocess.run(f"git init -q; git add .; {commit}; git tag v1", shell=True, cwd=source)
    shutil.copytree(ROOT / "config", tmp_path / "config")
    names = sorted(path.name for path in (corpus / "audio").iterdir())[:4]
    (tmp_path / "workflow").mkdir()
    (user := tmp_path / "workflow/Snakefile").write_text(f"""
configfile: "config/config.yaml"

module earmark:
    snakefile:
        github("owner/source", path="Snakefile", tag="v1", host="example.invalid")
    config:
        config

use rule * from earmark

earmark.RUN.wait_for(expand("wav/{{name}}", name={names}))

rule fetch:
    output:
        "wav/{{name}}",
    shell:
        "cp {corpus}/audio/{{wildcards.name}} {{output}}"
""")
    env = os.environ | {  # git takes that address for the folder, and uses no network
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{tmp_path}/.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://example.invalid/owner/",
        "GIT_ALLOW_PROTOCOL": "file",
        "GITHUB_TOKEN": "",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    snakemake(tmp_path, "--config", "audio=wav", snakefile=user, env=env)
    assert sorted(column(tmp_path / CLUSTERS, "cluster")) == names


def test_the_manuals_new_step_needs_only_its_rule_and_its_function(corpus, tmp_path):
    manual = (ROOT / "docs/development.md").read_text().partition("## Adding a step")[2]
    function, rule = re.findall(r"```python\n(.*?)```", manual, re.S)[:2]
    for name in ("src", "rules", "config"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    for name, text in (("src/earmark/steps/mfcc.py", function), ("rules/models.smk", rule)):
        with (tmp_path / name).open("a") as file:
            file.write(f"\n\n{text}")
    for name in ("scripts", "envs"):
        (tmp_path / name).symlink_to(ROOT / name)
    user = tmp_path / "user.smk"
    user.write_text('include: "Snakefile"\nrule mine:\n    input: RUN.files("measure_spread")\n')
    env = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
    snakemake(tmp_path, "mine", "--config", f"audio={corpus}/audio", snakefile=user, env=env)
    made = [load_intermediate(path) for path in tmp_path.glob("results/work/measure_spread/*")]
    assert sum(len(shard["vectors"]) for shard in made) == 36
    assert {shard["vectors"].shape[1] for shard in made} == {13}


def test_no_timer_keeps_the_process_alive_after_the_run(corpus, tmp_path):
    spy = """
import threading
timers, start = [], threading.Timer.start
threading.Timer.start = lambda timer: timers.append(timer) or start(timer)
threading._register_atexit(lambda: print("waiting:", not timers[-1].finished.is_set()))
"""
    config = "--config", f"audio={corpus / 'audio'}"
    assert "waiting: False" in snakemake(tmp_path, *config, snakefile=module(tmp_path, spy))
