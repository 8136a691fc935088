"""Fit the background model for voices: src/earmark/methods/speakers/background.{npz,json}.

    fit_voices.py DATA_DIR SPEECH_DIR CACHE_DIR

DATA_DIR is the benchmarks' data. SPEECH_DIR holds CORPUS/SPEAKER/FILE for each of `CORPORA`.
Speakers who are in DATA_DIR/one-chain, from which the benchmarks take their voices, are left out.
Each stage is kept in CACHE_DIR. In all it takes about half an hour on one core with bfloat16.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import pickle
import re
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earmark.files.audio.decode import decode
from earmark.methods.speakers import background
from earmark.methods.speakers.background import Weights

from voice_fitting.examples import log_spectra
from voice_fitting.odds import Pool, all_odds
from voice_fitting.pools import held_out_clips, make_pool, synthetic_clips
from voice_fitting.weights import export, fit_detector, fit_supervectors, train


class Corpus(NamedTuple):
    share: float  # of the training examples
    held_out: int  # every so-manyth speaker serves the calibration instead; 0: none
    credit: str
    licence: str


CORPORA = {
    "libri-train": Corpus(
        0.27, 0, "LibriSpeech train-clean-100: Panayotov, Chen, Povey, Khudanpur", "CC BY 4.0"
    ),
    "speechocean": Corpus(0.38, 12, "speechocean762: Zhang and others", "CC BY 4.0"),
    "crema-d": Corpus(0.29, 6, "CREMA-D: Cao, Cooper, Keutmann, Gur, Nenkova, Verma", "ODbL 1.0"),
    "dspspeech": Corpus(0.06, 0, "DSPSpeech-20: Zhongyu Chen and others", "MIT"),
}
# In DATA_DIR. They serve the calibration and the detector of speech alone.
OTHERS = {
    "own-device/librispeech": ("LibriSpeech test-clean, as above", "CC BY 4.0"),
    "own-device/arabic": ("Arabic Speech Commands: Ghandoura, Hjabo, Al Dakkak", "CC BY 4.0"),
    "noise": (
        "Every other file of ESC-10 (Piczak, and Freesound's users) and Blanket's sounds",
        "CC BY 3.0, CC BY, CC0 or public domain",
    ),
}
STEPS, SEED = 9000, 0


def as_stored(weights: Weights) -> Weights:
    """Matrices in half precision."""
    return {
        name: x.astype(np.float16 if x.size > 10**4 else np.float32) for name, x in weights.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("data", "speech", "cache"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    given.cache.mkdir(exist_ok=True)

    def stage(name: str, make: Callable[[], Any]) -> Any:
        if not (file := given.cache / f"{name}.pickle").exists():
            file.write_bytes(pickle.dumps(make()))
        return pickle.loads(file.read_bytes())

    fitted, held, data = {}, [], []
    for name, corpus in CORPORA.items():
        tested = {path.name for path in given.data.glob(f"one-chain/{name}/*")}
        folders = [
            path for path in sorted((given.speech / name).iterdir()) if path.name not in tested
        ]
        kept_out = folders[:: corpus.held_out] if corpus.held_out else []
        fitted[name] = [path for path in folders if path not in kept_out]
        held += [kept_out] if kept_out else []
        counts = {"speakers trained on": len(fitted[name]), "speakers calibrated on": len(kept_out)}
        data.append({"credit": corpus.credit, "licence": corpus.licence, **counts})
    held += [sorted((given.data / name).iterdir()) for name in OTHERS if name != "noise"]
    data += [{"credit": "Earmark's synthetic voices and tones", "licence": "MIT"}]
    data += [{"credit": credit, "licence": licence} for credit, licence in OTHERS.values()]

    @cache
    def training() -> tuple[list[np.ndarray], np.ndarray]:
        """Within a corpus, speakers with more speech are drawn more often."""
        speakers, shares = [], []
        for name, folders in fitted.items():
            speakers += (spectra := list(map(log_spectra, folders)))
            roots = np.sqrt(list(map(len, spectra)))
            shares += list(CORPORA[name].share * roots / roots.sum())
        return speakers, np.array(shares)

    @cache
    def clips() -> list[list[tuple[np.ndarray, str]]]:
        return [some for seed, folders in enumerate(held) for some in held_out_clips(folders, seed)]

    def detector() -> np.ndarray:
        noises = [decode(path)[:] for path in sorted(given.data.glob("noise/*.flac"))[::2]]
        return fit_detector(weights, [x for some in clips() for x, _ in some[::6]], noises)

    weights = stage("network", lambda: export(train(*training(), STEPS, SEED)))
    weights |= stage("supervectors", lambda: fit_supervectors(*training(), SEED + 1))
    weights["detector"] = stage("detector", detector)
    np.savez_compressed(background.WEIGHTS, **as_stored(weights))
    pools = stage(
        "pools", lambda: [tuple(make_pool(some, background.weights())) for some in clips()]
    )
    recited = stage("synthetic", lambda: tuple(make_pool(synthetic_clips(), background.weights())))
    commit = ["git", "-C", str(Path(__file__).parent), "rev-parse", "HEAD"]
    record = {
        "sha256": hashlib.sha256(background.WEIGHTS.read_bytes()).hexdigest(),
        "fitted by": "scripts/fit_voices.py",
        "commit": subprocess.check_output(commit, text=True).strip(),
        "data": data,
        "left out": "All speakers of the benchmarks; all of an4, emodb, grid, vctk and dev-clean",
        "odds": all_odds([Pool(*pool) for pool in pools], Pool(*recited), SEED),
    }
    text = re.sub(r"\s+(?=-?[\d.e-]+,?\n)", " ", json.dumps(record, indent=1))  # a list to a line
    background.RECORD.write_text(text + "\n")


if __name__ == "__main__":
    main()
