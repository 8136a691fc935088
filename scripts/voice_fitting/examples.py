"""Training examples for the speaker network: speech through new simulated rooms and phones."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from scipy import fft, ndimage

from earmark.files.audio.decode import decode
from earmark.files.audio.samples import Unusable
from earmark.methods.samples import RATE
from earmark.methods.speakers import bands
from earmark.simulate.acoustics import make_phone, make_room

MOST_FILES = 80  # of one speaker
PAUSE_FRAMES = 6  # kept on each side of speech
BATCH, KEPT, CROP = 96, 144, 180  # recordings; frames that the network hears, and of how many
SIZES = (0.86, 0.93, 1.0, 1.075, 1.16)  # scaling all frequencies makes another speaker
PITCHES = (0.8, 0.89, 0.95, 1, 1, 1, 1.05, 1.12, 1.3)  # scaling the harmonics alone does not
ENVELOPE_QUEFRENCY = 30  # samples


def read_speech(folder: Path) -> Iterator[np.ndarray]:
    """A speaker's files."""
    files = sorted(folder.iterdir())
    for number in np.random.default_rng(0).permutation(len(files))[:MOST_FILES]:
        try:
            yield decode(files[number])[:]
        except Unusable:
            continue


def log_spectra(folder: Path) -> np.ndarray:
    """A speaker's files end to end, without long pauses: shape (frames, bins)."""
    parts = []
    for samples in read_speech(folder):
        power = bands.power_spectra(samples)
        speech = bands.is_speech(bands.levels(power @ bands.filterbank()))
        power = power[ndimage.binary_dilation(speech, iterations=PAUSE_FRAMES)]
        parts.append(np.log(power / power.mean()).astype(np.float16))
    return np.concatenate(parts)


def warp(size: float, pitch: float) -> np.ndarray:
    """The matrix that scales a log spectrum's envelope by `size`, and its harmonics by `pitch`
    more."""
    identity = np.eye(len(bands.HZ))
    lifter = 1 / (1 + (np.arange(len(identity)) / ENVELOPE_QUEFRENCY) ** 8)
    envelope = fft.idct(fft.dct(identity, 1) * lifter, 1)

    def scaling(factor: float) -> np.ndarray:
        return np.array([np.interp(bands.HZ / factor, bands.HZ, row) for row in identity])

    return envelope @ scaling(size) + (identity - envelope) @ scaling(size * pitch)


class Simulator:
    """Rooms, noise, phones and their processing, applied to spectra: fast enough to draw new
    ones for every training example."""

    STAGES = 2000

    def __init__(self, rng: np.random.Generator) -> None:
        def response(taps: np.ndarray) -> np.ndarray:
            return np.abs(fft.rfft(taps[: bands.WINDOW], bands.WINDOW)) ** 2 + 1e-12

        def colour(taps: np.ndarray) -> np.ndarray:
            mel = response(taps) @ bands.filterbank()
            return mel / mel.mean()

        self.rng = rng
        rooms = [make_room(rng) for _ in range(self.STAGES // 4)]
        phones = [make_phone(rng) for _ in range(self.STAGES)]
        self.rooms = np.log([response(room.response) for room in rooms], dtype=np.float32)
        self.phones = np.log([response(phone.response) for phone in phones], dtype=np.float32)
        self.colours = np.array([colour(x.noise) for x in rooms + phones[::4]], np.float32)
        self.white = bands.power_spectra(rng.standard_normal(120 * RATE, np.float32))
        self.white = self.white @ bands.filterbank()
        self.warps = torch.tensor(
            np.array([[warp(s, p) for p in PITCHES] for s in SIZES])
        ).bfloat16()

    def uniform(self, low: float, high: float, chance: float = 1) -> np.ndarray:
        """One value for each recording, shape (BATCH, 1, 1); 0 but for a share of `chance`."""
        drawn = self.rng.uniform(low, high, BATCH) * (self.rng.random(BATCH) < chance)
        return drawn.astype(np.float32)[:, None, None]

    def pick(self, table: np.ndarray) -> np.ndarray:
        return table[self.rng.integers(len(table), size=BATCH)][:, None]

    def flutter(self) -> np.ndarray:
        """How the bands of steady white noise vary, shape (BATCH, CROP, bands)."""
        starts = self.rng.integers(len(self.white) - CROP, size=(BATCH, 1))
        return self.white[starts + np.arange(CROP)]

    def reverberate(self, mel: np.ndarray) -> np.ndarray:
        kept = 10 ** (-6 * bands.HOP / RATE / self.uniform(0.15, 0.7)[:, 0])  # by each frame
        tail = np.zeros_like(mel)
        for frame in range(1, CROP):
            tail[:, frame] = kept * tail[:, frame - 1] + (1 - kept) * mel[:, frame - 1]
        return mel + tail * self.flutter() * 10 ** (self.uniform(-24, -2) / 10)

    def ambience(self) -> np.ndarray:
        """Steady noise, and noise that swells or knocks, at a mean power of about 1."""
        swell = self.rng.standard_normal((BATCH, CROP, 1), np.float32)
        swell = ndimage.gaussian_filter1d(swell, self.rng.uniform(1, 8), axis=1)
        swell = np.exp(swell / swell.std() * self.uniform(0, 2.5))
        swell *= self.uniform(0, 1, 0.6) / swell.mean(axis=1, keepdims=True)
        return self.flutter() * (self.pick(self.colours) + swell * self.pick(self.colours))

    def process(self, mel: np.ndarray, floor: np.ndarray) -> np.ndarray:
        """Noise suppression and level compression."""
        mel = mel * np.maximum(1 - 1.5 * floor / mel, 10 ** (-self.uniform(3, 20, 0.3) / 20)) ** 2
        level = ndimage.uniform_filter1d(mel.mean(axis=2, keepdims=True), 7, axis=1)
        level = np.maximum(level / level.mean(axis=1, keepdims=True), 0.3)
        return mel * level ** -self.uniform(0.2, 0.75, 0.35)

    def hear(self, spectra: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Log spectra (BATCH, CROP, bins) to the network's input (BATCH, KEPT, bands)."""
        warps = self.warps[sizes, self.rng.integers(len(PITCHES), size=BATCH)]
        spectra = torch.bmm(torch.from_numpy(spectra).bfloat16(), warps).float().numpy()
        phone = self.pick(self.phones) * np.minimum(self.uniform(0.2, 1.6, 0.8), 1)
        spectra += self.pick(self.rooms) * self.uniform(0, 1) + phone
        mel = self.reverberate(np.exp(spectra, out=spectra) @ bands.filterbank())
        mel /= mel.mean(axis=(1, 2), keepdims=True)
        passed = np.exp(phone) @ bands.filterbank()
        passed /= passed[..., : bands.BANDS // 2].mean(axis=2, keepdims=True)
        noise = self.ambience() * passed * 10 ** (-self.uniform(10, 45) / 10)
        noise += self.flutter() * self.pick(self.colours) * 10 ** (-self.uniform(26, 60) / 10)
        mel = self.process(mel + noise, noise.mean(axis=1, keepdims=True)) + bands.SILENCE
        loudness = bands.levels(mel) + self.uniform(0, 1, 0.3)[..., 0] * 1e3 * np.arange(CROP)
        kept = np.sort(np.argsort(loudness, axis=1)[:, -KEPT:], axis=1)
        heard = bands.without_colour(mel[np.arange(BATCH)[:, None], kept])
        lowest, band = self.uniform(0, bands.BANDS), np.arange(bands.BANDS)
        return heard * ((band < lowest) | (band >= lowest + self.uniform(0, 8, 0.5)))


def batches(
    speakers: list[np.ndarray], shares: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Inputs and class numbers, without end. `shares` says how often each speaker is drawn."""
    simulator = Simulator(rng)
    while True:
        chosen = rng.choice(len(speakers), BATCH, p=shares / shares.sum())
        sizes = rng.integers(len(SIZES), size=BATCH)
        halves = rng.integers(10**9, size=(BATCH, 2, 1)) + np.arange(CROP // 2)
        crops = [
            speakers[who].take(rows.ravel() % len(speakers[who]), axis=0)
            for who, rows in zip(chosen, halves, strict=True)
        ]
        heard = simulator.hear(np.array(crops), sizes)
        yield torch.from_numpy(heard).bfloat16(), torch.from_numpy(chosen * len(SIZES) + sizes)
