"""The demo corpus: synthetic voices through simulated phones."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np

from earmark.simulate.corpus import Conditions, Speaker, write_corpus
from earmark.simulate.voices import Voice, make_voice, speak

DEMO = Conditions(clips=(42, 36, 30, 24, 18), rooms=3)


def _say(voice: Voice, rng: np.random.Generator, seconds: float) -> np.ndarray:
    return speak(rng, voice, seconds)


def synthetic_speakers(count: int, seed: int = 0) -> dict[str, Speaker]:
    rng = np.random.default_rng(seed)
    return {f"synthetic{n + 1}": partial(_say, make_voice(rng)) for n in range(count)}


def write_demo(out: Path) -> None:
    write_corpus(out, synthetic_speakers(6), DEMO, seed=0)
    (out / "README.txt").write_text("Synthetic voices through simulated phones. Nothing here is real.\n")
