"""The held-out speakers' recordings, as they are and through simulated phones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from earmark.methods.samples import RATE
from earmark.methods.speakers import voiceprint
from earmark.methods.speakers.background import Weights
from earmark.simulate.conditions import FIELD, NOTES
from earmark.simulate.corpus import Speaker, make_clips
from earmark.simulate.demo import synthetic_speakers

from voice_fitting.examples import read_speech
from voice_fitting.odds import Pool

REPEATED_SECONDS = 40  # of speech, where a simulated speaker repeats their words


def as_speaker(files: list[np.ndarray], repeats: bool) -> Speaker:
    """Says each word once, in turn; or draws from a short stretch again and again."""
    sound, at = np.concatenate([x / (x.std() + 1e-9) for x in files]), 0
    sound = sound[: REPEATED_SECONDS * RATE] if repeats else sound

    def speak(rng: np.random.Generator, seconds: float) -> np.ndarray:
        nonlocal at
        start = int(rng.integers(len(sound))) if repeats else at
        at = start + int(seconds * RATE)
        return sound.take(np.arange(start, at), mode="wrap").astype(float)

    return speak


def held_out_clips(folders: list[Path], seed: int) -> Iterator[list[tuple[np.ndarray, str]]]:
    """One corpus's speakers as they were recorded, as short clips through many phones, and, where
    they say enough, as voice notes with and without repeated words."""
    files = {folder.name: list(read_speech(folder)) for folder in folders}
    yield [(samples, name) for name, some in files.items() for samples in some]
    seconds = np.median([sum(map(len, some)) for some in files.values()]) / RATE
    kinds = [(replace(FIELD, seconds=(2, 4), processed=0.3), False, 2)]
    notes = replace(NOTES, rooms=12, own_rooms=0, codec="wav")
    kinds += [(notes, False, int(seconds // 30))] if seconds > 60 else []
    kinds += [(notes, True, 8 if len(files) < 20 else 3)] if seconds > 20 else []
    for number, (conditions, repeats, turns) in enumerate(kinds):
        speakers = {name: as_speaker(some, repeats) for name, some in files.items()}
        conditions = replace(conditions, clips=(turns * len(files),) * 8)
        clips = make_clips(speakers, conditions, 10 * seed + number)
        yield [(clip.sound.astype(np.float32), clip.speaker) for clip in clips]


def synthetic_clips() -> list[tuple[np.ndarray, str]]:
    """Voices that differ, though all say the same few vowels in one manner, as people do who
    recite one text."""
    conditions = replace(NOTES, clips=(60,) * 8, rooms=12, own_rooms=0, seconds=(2, 6), codec="wav")
    clips = make_clips(synthetic_speakers(30, seed=98), conditions, 98)
    return [(clip.sound.astype(np.float32), clip.speaker) for clip in clips]


def make_pool(clips: list[tuple[np.ndarray, str]], weights: Weights) -> Pool:
    found = voiceprint.stack([voiceprint.take_voiceprint(samples, weights) for samples, _ in clips])
    rows, speakers = np.flatnonzero(found.seconds), np.array([name for _, name in clips])
    return Pool(found.vectors[rows], found.seconds[rows], speakers[rows])
