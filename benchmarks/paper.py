"""How well the phone paper's methods do, with the count given and one seed."""

from pathlib import Path

import pandas as pd

from common import Bench, earmark, main, show

METHODS = ("mfcc", "ivector", "gs", "dbf", "dr", "fusion1", "fusion2", "fusion3")
OWN_DEVICE = ("arabic", "dspspeech", "librispeech", "malayalam")


def _experiment(bench: Bench, name: str, *settings: str) -> Path:
    """The results' folder. It is kept, so that a rerun does only what changed."""
    corpus, out = bench.corpus(name), bench.scratch / f"experiment-{name}"
    settings = ("experiment.seeds=1", f"experiment.methods=[{','.join(METHODS)}]", *settings)
    options = [word for setting in settings for word in ("--set", setting)]
    earmark("experiment", corpus / "audio", "-o", out, "--labels", corpus / "labels.csv", *options)
    return out / "experiment"


def real(bench: Bench) -> None:
    """method, ACC on each own-device corpus, mean ACC, mean NMI"""
    folders = [_experiment(bench, name, "experiment.both_kernels=false") for name in OWN_DEVICE]
    tables = pd.concat(pd.read_csv(folder / "table.csv") for folder in folders)
    for method, scores in tables.groupby("method", sort=False):
        show(method, *scores["acc"], scores["acc"].mean(), scores["nmi"].mean())


def studio(bench: Bench) -> None:
    """method, NMI, ACC, ACC under the cosine and the Gaussian kernel, NMI with the speaker"""
    table = pd.read_csv(_experiment(bench, "studio") / "kernels.csv", index_col="kernel")
    for method, scores in table.groupby("method", sort=False):
        own = scores.loc["own"]
        show(method, own["nmi"], *scores["acc"][["own", "cosine", "gaussian"]], own["speaker_nmi"])


def ivectors(bench: Bench) -> None:
    """small: weighted, rank, ACC"""
    sweep = "experiment.sweep={ivector.weighted: [false, true], ivector.rank: [10, 20, 40, 100]}"
    only = "experiment.methods=[ivector]", "experiment.both_kernels=false"
    table = pd.read_csv(_experiment(bench, "small", *only, sweep) / "sweep.csv")
    for row in table[["ivector.weighted", "ivector.rank", "acc"]].itertuples(index=False):
        show(*row)


if __name__ == "__main__":
    main(real, studio, ivectors)
