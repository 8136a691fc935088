"""The demo corpus: synthetic voices through simulated phones."""

from __future__ import annotations

import tempfile
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np

from earmark.files.series.ts import write_ts
from earmark.methods.frontend.lpc import lpc_cepstra
from earmark.simulate.conditions import Conditions
from earmark.simulate.corpus import Speaker, make_clips, write_corpus
from earmark.simulate.export import write_export
from earmark.simulate.processing import encode
from earmark.simulate.voices import Voice, make_voice, phrase, speak

DEMO = Conditions(clips=(64, 44, 32, 24, 16, 10), rooms=6, level_spread_db=6, noise_db=4)
CASE = Conditions((16, 8, 24, 8, 8), 2, users=((1, 5), 1, (2, 3, 5), 4, 5), echo_db=-6)
CASE_SEED = 0
SENDERS = ("Sender A", "Sender B", "Sender C", "Sender D")
HANDSETS = ("handset-1", "", "handset-2", "", "handset-3")
START, DAYS = datetime(2024, 3, 1), ((0, 28), (31, 60), (0, 60), (0, 60))  # of each phone's use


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


def write_case(out: Path) -> None:
    """A chat export, and references in one more voice from three of the five phones.

    Sender A changes phone halfway, B and C share one, and D's was not seized.
    """
    speakers = synthetic_speakers(len(SENDERS) + 1, seed=2)
    clips, rng = list(make_clips(speakers, CASE, seed=CASE_SEED)), np.random.default_rng(0)
    phones = list(dict.fromkeys(clip.device for clip in clips))
    examiner, handsets = clips[-1].speaker, dict(zip(phones, HANDSETS, strict=True))
    people = dict.fromkeys(clip.speaker for clip in clips if clip.speaker != examiner)
    senders, notes = dict(zip(people, SENDERS, strict=True)), []
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        for clip in clips:
            folder = out / "references" / handsets[clip.device]
            file = (folder if clip.speaker == examiner else Path(scratch)) / clip.path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(encode(clip.sound, clip.codec))
            if clip.speaker != examiner:
                minute = rng.integers(*np.multiply(DAYS[phones.index(clip.device)], 24 * 60))
                notes.append((file, senders[clip.speaker], START + timedelta(minutes=int(minute))))
        write_export(out / "export.zip", notes)


def write_demo(out: Path) -> None:
    write_corpus(out, synthetic_speakers(8), DEMO, seed=0)
    write_case(out)
    write_voiceprints(out / "voices.ts")
    (out / "README.txt").write_text(
        "Synthetic voices through simulated phones. Nothing here is real.\n"
    )
