import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile

from earmark.report.experiment import latex

from support import ROOT, TINY, column, earmark, jobs, rows, sets, speech

SETTINGS = TINY | {"experiment.seeds": 2, "shards.at_least": 1}
METHODS = ["mfcc", "ivector", "gs", "dbf", "dr", "fusion1", "fusion2", "fusion3", "channel"]


def experiment(corpus, out, settings, *words):
    return earmark(
        "experiment",
        corpus / "audio",
        "-o",
        out,
        "--labels",
        corpus / "labels.csv",
        *sets(settings),
        *words,
        cwd=ROOT,
    )


@pytest.fixture(scope="module")
def done(corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("experiment")
    experiment(corpus, out, SETTINGS)
    return out


def test_the_table_is_the_mean_and_deviation_of_the_runs(done):
    table, runs = rows(done / "experiment/table.csv"), rows(done / "experiment/runs.csv")
    assert [row["method"] for row in table] == METHODS
    assert list(table[0]) == ["method", "nmi", "acc", "nmi_sd", "acc_sd", "speaker_nmi", "room_nmi"]
    for row in table:
        own = [
            float(run["acc"])
            for run in runs
            if (run["method"], run["kernel"]) == (row["method"], "own")
        ]
        assert [float(row["acc"]), float(row["acc_sd"])] == pytest.approx(
            [np.mean(own), np.std(own, ddof=1)], abs=0.01
        )
    assert len(rows(done / "experiment/kernels.csv")) == 8 * 3 + 1
    assert {path.stem for path in done.glob("experiment/confusion/*.png")} == set(METHODS)


def test_figures_are_also_vectors_and_the_table_also_latex(done):
    for name in ("methods", "fusions", "confusion/gs"):
        drawing = (done / f"experiment/{name}.pdf").read_bytes()
        assert drawing.startswith(b"%PDF") and b"/Type3" not in drawing
    text = (done / "experiment/table.tex").read_text()
    for row in rows(done / "experiment/table.csv"):
        assert f"{row['method']} & {float(row['nmi']):.2f} $\\pm$ " in text


def test_users_text_stays_text_in_latex():
    names = [r"\input{x} 5% & #1", "[a_b]\n\n$^~"]
    text = latex(pd.DataFrame({"method": names, "R&D_nmi": [1.0, np.nan]}), "100%")
    assert r"\caption{100\%}" in text and r"method & R\&D NMI \\" in text
    assert r"\textbackslash{}input\{x\} 5\% \& \#1 & 1.00 \\" in text
    assert r"{[}a\_b] \$\textasciicircum{}\textasciitilde{} &  \\" in text


def test_shared_steps_run_once_and_training_once_per_seed(done):
    counts = [
        len(list(done.glob(f"work/{rule}/*")))
        for rule in ("compute_mfcc", "train_autoencoder", "train_ubm")
    ]
    assert counts == [1, 2, 4]  # one UBM of cepstra and one of bottlenecks


@pytest.mark.parametrize(
    "change", [{"fusion.features": "[gs, dbf, ivector]"}, {"kernels.dbf": "cosine"}]
)
def test_another_fusion_or_kernel_retrains_nothing(corpus, done, change):
    planned = jobs(experiment(corpus, done, SETTINGS | change, "--dry-run"))
    assert (
        {"run_kmeans", "report_experiment"}
        <= set(planned)
        <= {"embed_features", "run_kmeans", "report_experiment"}
    )


def test_the_snakemake_report_holds_the_results_and_fetches_nothing(corpus, done, tmp_path):
    experiment(corpus, done, SETTINGS, "--", "--report", str(tmp_path / "report.html"))
    page = (tmp_path / "report.html").read_text()
    assert all(name in page for name in ("table.csv", "methods.png", "fusion3.png"))
    assert not re.search(r"<(script|link)[^>]+(src|href)=.https?:", page)


def test_a_sweep_runs_only_what_is_new(corpus, done, tmp_path):
    out = shutil.copytree(done, tmp_path / "out")
    settings = SETTINGS | {
        "experiment.methods": "[gs]",
        "experiment.seeds": 1,
        "experiment.both_kernels": False,
    }
    experiment(corpus, out, settings | {"experiment.sweep": "{ubm.components: [4, 8]}"})
    assert list(column(out / "experiment/sweep.csv", "acc", "ubm.components")) == ["4", "8"]
    planned = jobs(
        experiment(
            corpus, out, settings | {"experiment.sweep": "{ubm.components: [2, 4, 8]}"}, "--dry-run"
        )
    )
    assert planned == dict.fromkeys(
        [
            "train_ubm",
            "collect_statistics",
            "adapt_means",
            "embed_features",
            "run_kmeans",
            "report_experiment",
        ],
        1,
    )


def test_the_example_feature_and_precomputed_vectors(corpus, done, tmp_path):
    out, labels = shutil.copytree(done, tmp_path / "out"), column(corpus / "labels.csv", "device")
    lines = [
        f"{path},{','.join(map(str, np.eye(4)[int(name[-1])]))}" for path, name in labels.items()
    ]
    (tmp_path / "v.csv").write_text("\n".join(["path,a,b,c,d", *lines]))
    settings = SETTINGS | {
        "features.oracle.vectors": tmp_path / "v.csv",
        "experiment.seeds": 1,
        "experiment.both_kernels": False,
    }
    settings["experiment.methods"] = json.dumps(["bands", "bands+gs", "oracle"])
    experiment(corpus, out, settings, "--config", "examples/own-feature.yaml")
    scores = column(out / "experiment/table.csv", "acc", "method")
    assert list(scores) == ["bands", "bands+gs", "oracle"]
    assert float(scores["oracle"]) == 100 and float(scores["bands"]) > 60


def test_the_paper_config_on_mobiphones_layout(tmp_path):
    for number, phone in enumerate(["HTC desire c", "Samsung GT-N7100 (galaxy note2)"]):
        (tmp_path / "in" / phone).mkdir(parents=True)
        for speaker in (1, 2):
            sound = np.convolve(speech(12, speaker), [0.5, 0.45 - 0.9 * number])
            soundfile.write(
                tmp_path / "in" / phone / f"speaker{speaker}.wav",
                np.tile(sound[:, None], speaker),
                16000,
            )
    settings = {
        "experiment.methods": "[mfcc]",
        "experiment.seeds": 1,
        "experiment.both_kernels": False,
    }
    output = earmark(
        "experiment",
        tmp_path / "in",
        "-o",
        tmp_path / "out",
        "--config",
        "mobiphone",
        *sets(settings),
    )
    assert "40 recordings" in output and "not measured here" in output
    assert column(tmp_path / "out/experiment/table.csv", "published_acc", "method") == {
        "mfcc": "72.81"
    }
