"""The demo corpus: synthetic voices through simulated phones."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np

from earmark.files.series.ts import write_ts
from earmark.methods.frontend.lpc import lpc_cepstra
from earmark.simulate.conditions import Conditions
from earmark.simulate.corpus import Speaker, write_corpus
from earmark.simulate.voices import Voice, make_voice, phrase, speak

DEMO = Conditions(clips=(64, 44, 32, 24, 16, 10), rooms=6, level_spread_db=6, noise_db=4)


def _say(voice: Voice, rng: np.random.Generator, seconds: float) -> np.ndarray:
    return speak(rng, voice, seconds)


def synthetic_speakers(count: int, seed: int = 0) -> dict[str, Speaker]:
    rng = np.random.default_rng(seed)
    return {f"synthetic{n + 1}": partial(_say, make_voice(rng)) for n in range(count)}


def write_voiceprints(path: Path, voices: int = 5, each: int = 24, seed: int = 1) -> None:
    """Voices that say one phrase, as 12 LPC cepstra: the kind of data the voice paper uses."""
    rng = np.random.default_rng(seed)
    cast = [make_voice(rng) for _ in range(voices)]
    order = rng.permutation(voices * each) % voices
    series = [lpc_cepstra(phrase(rng, cast[i]), 480, 240).astype(float).round(4) for i in order]
    write_ts(path, series, [f"synthetic{i + 1}" for i in order])


def write_demo(out: Path) -> None:
    write_corpus(out, synthetic_speakers(8), DEMO, seed=0)
    write_voiceprints(out / "voices.ts")
    (out / "README.txt").write_text(
        "Synthetic voices through simulated phones. Nothing here is real.\n"
    )
