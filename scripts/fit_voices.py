"""Fit the background model for voices: src/earmark/methods/speakers/background.{npz,json}.

    fit_voices.py DATA_DIR SPEECH_DIR CACHE_DIR

DATA_DIR is the benchmarks' data. SPEECH_DIR holds CORPUS/SPEAKER/FILE for each of `CORPORA`.
Speakers who are in DATA_DIR/one-chain, from which the benchmarks take their voices, are left out.
Each stage is kept in CACHE_DIR. In all it takes about half an hour on one core with bfloat16.
"""

from __future__ import annotations

import argparse
import hashlib
import itertools
import json
import pickle
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soxr
import torch
from scipy import fft, ndimage
from sklearn.linear_model import LogisticRegression
from torch import nn

from earmark.files.audio.decode import decode
from earmark.files.audio.samples import Unusable
from earmark.methods.clustering.metrics import matches
from earmark.methods.clustering.spectral import unit_rows
from earmark.methods.models import gmm
from earmark.methods.samples import RATE
from earmark.methods.speakers import background, bands, grouping, sets, voiceprint
from earmark.methods.speakers.background import Weights
from earmark.methods.speakers.known import KnownVoices
from earmark.methods.speakers.network import DILATIONS, LEAST_VARIANCE, STEM, STRIDE, TAPS
from earmark.methods.speakers.odds import Evidence, Regression
from earmark.methods.speakers.space import identity
from earmark.simulate.acoustics import make_phone, make_room
from earmark.simulate.conditions import FIELD, NOTES
from earmark.simulate.corpus import Speaker, make_clips
from earmark.simulate.demo import synthetic_speakers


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
MOST_FILES = 80  # of one speaker
PAUSE_FRAMES = 6  # kept on each side of speech
BATCH, KEPT, CROP = 96, 144, 180  # recordings; frames that the network hears, and of how many
SIZES = (0.86, 0.93, 1.0, 1.075, 1.16)  # scaling all frequencies makes another speaker
PITCHES = (0.8, 0.89, 0.95, 1, 1, 1, 1.05, 1.12, 1.3)  # scaling the harmonics alone does not
ENVELOPE_QUEFRENCY = 30  # samples
CHANNELS, POOLED = 192, 512
MARGIN, SCALE = 0.2, 24.0  # of the additive-margin softmax
SUPERVECTOR_BATCHES, NUISANCE_AXES = 300, 96
SPEECH_WEIGHT = 10  # to lose speech is this much worse than to take a noise for speech
CASES = 1000
# The trials of one case lean on each other, so the questions about whole cases are shrunk more.
INVERSE_PENALTY = {
    "merger": 0.03,
    "count given": 0.03,
    "count estimated": 0.03,
    "known": 0.3,
    "sets": 0.3,
}
REPEATED_SECONDS = 40  # of speech, where a simulated speaker repeats their words
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.1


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


class Layer(nn.Module):
    """A convolution over time as one matrix product, batch normalisation, and a rectifier."""

    def __init__(self, inputs: int, outputs: int, taps: int, dilation: int = 1, stride: int = 1):
        super().__init__()
        self.taps, self.dilation, self.stride = taps, dilation, stride
        self.linear, self.norm = nn.Linear(inputs * taps, outputs, False), nn.BatchNorm1d(outputs)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if self.taps > 1:
            frames, reach = x.shape[1], self.taps // 2 * self.dilation
            x = nn.functional.pad(x, (0, 0, reach, reach))
            starts = range(0, 2 * reach + 1, self.dilation)
            x = torch.cat([x[:, i : i + frames : self.stride] for i in starts], dim=2)
        return self.norm(self.linear(x.flatten(0, 1))).relu_().unflatten(0, x.shape[:2])


class Network(nn.Module):
    """The trainable form of `earmark.methods.speakers.network`."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = Layer(bands.BANDS, CHANNELS, STEM, stride=STRIDE)
        self.blocks = nn.ModuleList(Layer(CHANNELS, CHANNELS, TAPS, d) for d in DILATIONS)
        self.widen = Layer(CHANNELS, POOLED, 1)
        self.head = nn.Sequential(
            nn.BatchNorm1d(2 * POOLED), nn.Dropout(0.1), nn.Linear(2 * POOLED, voiceprint.EMBEDDING)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.stem(x)
        for block in self.blocks:
            x = x + block(x)
        x = self.widen(x)
        mean, square = x.mean(dim=1).float(), (x * x).mean(dim=1).float()
        return self.head(
            torch.cat([mean, (square - mean**2).clamp(min=LEAST_VARIANCE).sqrt()], dim=1)
        )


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


def train(speakers: list[np.ndarray], shares: np.ndarray, steps: int, seed: int) -> Network:
    """Tell the speakers apart by an additive-margin softmax (Wang and others, 2018)."""
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    network, classes = Network(), nn.Linear(voiceprint.EMBEDDING, len(speakers) * len(SIZES), False)
    parameters = [*network.parameters(), *classes.parameters()]
    optimiser = torch.optim.AdamW(parameters, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, steps, pct_start=0.05, anneal_strategy="linear"
    )
    examples, losses = batches(speakers, shares, np.random.default_rng(seed)), []
    for step, (heard, truth) in enumerate(itertools.islice(examples, steps), 1):
        with torch.autocast("cpu", torch.bfloat16):
            embedded = network(heard)
        cosines = nn.functional.linear(
            *map(nn.functional.normalize, (embedded.float(), classes.weight))
        )
        cosines[torch.arange(BATCH), truth] -= MARGIN * min(3 * step / steps, 1)
        loss = nn.functional.cross_entropy(SCALE * cosines, truth)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 100 == 0:
            print(f"step {step}: loss {np.mean(losses[-100:]):.2f}", flush=True)
    return network.eval()


def export(network: Network) -> Weights:
    """Each layer as one matrix, with its batch normalisation folded in and its bias last."""

    def scale_and_shift(norm: nn.BatchNorm1d) -> tuple[torch.Tensor, torch.Tensor]:
        scale = norm.weight / (norm.running_var + norm.eps).sqrt()
        return scale, norm.bias - scale * norm.running_mean

    layers = {"stem": network.stem, "widen": network.widen}
    layers |= {f"block{block.dilation}": block for block in network.blocks}
    found = {}
    for name, layer in layers.items():
        scale, shift = scale_and_shift(layer.norm)
        found[name] = torch.vstack([layer.linear.weight.T * scale, shift])
    (scale, shift), last = scale_and_shift(network.head[0]), network.head[-1]
    found["head"] = torch.vstack([(last.weight * scale).T, last(shift)])
    return {name: matrix.detach().numpy() for name, matrix in found.items()}


def fit_supervectors(speakers: list[np.ndarray], shares: np.ndarray, seed: int) -> Weights:
    """The background mixture, and its supervectors' within- and between-speaker axes."""
    drawn = batches(speakers, shares, np.random.default_rng(seed))
    frames, classes = [], []
    for heard, truth in itertools.islice(drawn, SUPERVECTOR_BATCHES):
        frames += map(voiceprint.cepstra, heard.float().numpy())
        classes += truth.tolist()
    sample = np.concatenate([one[::4] for one in frames[:4000]])
    spread = sample.std(axis=0)
    fitted = gmm.fit_mixture(sample / spread, voiceprint.COMPONENTS, 20, 0.01, seed)
    mixture = gmm.Mixture(fitted.weights, fitted.means * spread, fitted.variances * spread**2)
    vectors = np.array(
        [voiceprint.supervector(mixture, *gmm.statistics(mixture, [x])) for x in frames]
    )
    _, codes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    centres = np.zeros((len(sizes), vectors.shape[1]), np.float32)
    np.add.at(centres, codes, vectors / sizes[codes, None].astype(np.float32))
    residuals = vectors - centres[codes]
    within, axes = np.linalg.eigh(residuals.T @ residuals / (len(codes) - len(sizes)))
    whitener = axes / np.sqrt(within / within.mean() + 0.3)
    between = (
        (centres - vectors.mean(axis=0)) @ whitener * np.sqrt(sizes, dtype=np.float32)[:, None]
    )
    turn = np.linalg.eigh(between.T @ between)[1][:, -voiceprint.DISCRIMINANTS :]
    softened = within[-NUISANCE_AXES:] + 2 * within.mean()
    return {
        "weights": mixture.weights,
        "means": mixture.means,
        "variances": mixture.variances,
        "mean supervector": vectors.mean(axis=0),
        "discriminants": whitener @ turn,
        "nuisance": axes[:, -NUISANCE_AXES:] * np.sqrt(1 - np.sqrt(softened[0] / softened)),
    }


def tones(rng: np.random.Generator) -> np.ndarray:
    """A steady or gliding tone, beeps, a melody or chords, perhaps in noise."""
    notes: list[np.ndarray] = []
    for _ in range(rng.choice([1, 1, 4, 12])):
        time = np.arange(int(RATE * rng.uniform(0.15, 3 / (1 + len(notes)) + 0.15))) / RATE
        sound = np.zeros(len(time))
        for _ in range(rng.choice([1, 1, 2, 3])):
            hz = 80 * 2 ** rng.uniform(0, 4.5) * 2 ** (time * rng.choice([0, 0, rng.normal()]))
            phase, fall = 2 * np.pi * np.cumsum(hz) / RATE, rng.choice([1.0, 2, 20])
            sound += sum(
                np.sin(k * phase) / k**fall for k in range(1, int(8000 / hz.max()) + 1)[:20]
            )
        notes += [sound * np.exp(-time * rng.choice([0, 5])), np.zeros(rng.choice([0, 3000]))]
    sound = np.concatenate(notes)
    return (sound + rng.normal(0, 10 ** rng.uniform(-5, -0.5), len(sound))).astype(np.float32)


def fit_detector(
    weights: Weights, speech: list[np.ndarray], noises: list[np.ndarray]
) -> np.ndarray:
    """Logistic regression of speech against tones and recorded noises, bias last."""
    rng, mixture = np.random.default_rng(0), voiceprint.mixture_of(weights)
    others = [tones(rng) for _ in range(400)]
    for noise, _ in itertools.product(noises, range(12)):
        others.append(noise[rng.integers(len(noise) // 2) :][: int(RATE * rng.uniform(1, 8))])
    made = [say(rng, rng.uniform(1, 6)) for say in synthetic_speakers(100, seed=99).values()]
    made += [soxr.resample(x, RATE, RATE / rng.uniform(1.1, 1.3)) for x in speech[::4]]
    speech = speech + [(x + rng.normal(0, x.std() / 50, len(x))).astype(np.float32) for x in made]
    heard = [voiceprint.listen(samples, weights, mixture) for samples in speech + others]
    voiced = np.flatnonzero([one.profile.any() for one in heard])
    cues = np.array([voiceprint.speech_cues(heard[row]) for row in voiced], float)
    line = LogisticRegression(C=3, class_weight={0: 1, 1: SPEECH_WEIGHT}, solver="newton-cholesky")
    line.fit(cues, voiced < len(speech))
    return np.append(line.coef_, line.intercept_)


class Pool(NamedTuple):
    """Voiceprints of held-out speakers, of one corpus under one kind of conditions."""

    vectors: np.ndarray
    seconds: np.ndarray
    speakers: np.ndarray

    def draw(self, rng: np.random.Generator, people: int) -> Pool:
        """A case of so many people, with even or uneven shares of the recordings. In half of the
        cases they are the people most like one of them, as in a family or a gang of peers."""
        cast = rng.permutation(np.unique(self.speakers))
        if rng.random() < 0.5:
            means = unit_rows(
                np.array([identity(self.vectors[self.speakers == x]).mean(0) for x in cast])
            )
            cast = cast[np.argsort(-means @ means[0])]
        usual, unevenness = (
            2 ** rng.uniform(1.5, 5 if people > 4 else 6.5),
            rng.choice([0.1, 0.4, 0.8]),
        )
        rows = np.concatenate(
            [
                rng.permutation(np.flatnonzero(self.speakers == who))[
                    : max(round(usual * rng.lognormal(0, unevenness)), 2 if people < 3 else 1)
                ]
                for who in cast[:people]
            ]
        )
        codes = np.unique(self.speakers[rows], return_inverse=True)[1]
        return Pool(self.vectors[rows], self.seconds[rows], codes)


Trials = list[tuple[Evidence, np.ndarray, np.ndarray]]  # with each trial's truth and weight


def regress(question: str, trials: Trials) -> Regression:
    table = np.vstack([evidence.table() for evidence, _, _ in trials])
    truth, weights = (np.concatenate([trial[i] for trial in trials]) for i in (1, 2))
    low, high = np.quantile(table, [0.002, 0.998], axis=0).round(4)
    fitted = Regression(low.tolist(), high.tolist(), [])
    line = LogisticRegression(C=INVERSE_PENALTY[question], solver="newton-cholesky")
    line.fit(fitted.terms(table)[:, :-1], truth, weights)
    return fitted._replace(weights=np.append(line.coef_, line.intercept_).round(3).tolist())


def merger_trials(
    hierarchy: grouping.Hierarchy, evidence: Evidence, speakers: np.ndarray
) -> Trials:
    """The truth of a merger is whether its branches have one commonest speaker. The last ones,
    among which the count is decided, weigh most."""
    mixes = list(np.eye(speakers.max() + 1)[speakers[hierarchy.anchors]])
    truth = []
    for left, right in hierarchy.tree[:, :2].astype(int):
        truth.append(float(mixes[left].argmax() == mixes[right].argmax()))
        mixes.append(mixes[left] + mixes[right])
    is_late = np.arange(len(truth))[::-1] < 2 * speakers.max() + 4
    return [(evidence, np.array(truth), np.where(is_late, 1, 0.1))]


def known_trials(rng: np.random.Generator, pool: Pool, is_own: bool) -> Trials:
    """Some speakers are enrolled from some of their recordings. Strangers weigh half."""
    people = np.unique(pool.speakers)
    chosen = rng.permutation(people)[: min(int(2 ** rng.uniform(0, 5)), len(people) * 3 // 4)]
    voices, each = np.full(len(pool.speakers), -1), 2 ** rng.uniform(0.5, 4.3)
    is_enrolled = np.zeros(len(voices), bool)
    for voice, who in enumerate(chosen):
        rows = rng.permutation(np.flatnonzero(pool.speakers == who))
        voices[rows] = voice
        is_enrolled[rows[: min(max(round(each * rng.lognormal(0, 0.4)), 1), len(rows) - 2)]] = True
    known = KnownVoices(pool.vectors[is_enrolled], voices[is_enrolled], is_own)
    asked = np.concatenate(
        [rng.choice(np.flatnonzero(~is_enrolled & kind), 40) for kind in (voices < 0, voices >= 0)]
    )
    best, evidence = known.evidence(pool.vectors[asked], pool.seconds[asked])
    return [(evidence, best == voices[asked], np.full(len(asked), 0.25))]


def set_trials(rng: np.random.Generator, pool: Pool) -> Trials:
    """A set of recordings against one of the same speaker, and against one of another."""
    first, second = (
        rng.permutation(np.flatnonzero(pool.speakers == who))
        for who in rng.permutation(np.unique(pool.speakers))[:2]
    )
    size, other = (min(int(2 ** rng.uniform(0, 4)), len(first) // 2) for _ in range(2))
    parts = first[:size], first[size : size + other], second[:other]
    codes = np.repeat([0, 1, 2], list(map(len, parts)))
    sums = sets.add_up(identity(pool.vectors[np.concatenate(parts)]), codes)
    evidence = sets.pair_evidence(sums.take(np.array([0, 0])), sums.take(np.array([1, 2])))
    return [(evidence, np.array([1, 0]), np.ones(2))]


def fit_odds(pools: list[Pool], recited: Pool, is_own: bool, seed: int) -> dict[str, Regression]:
    """The regressions, on cases drawn from the pools. For a user's embedding, they are fitted on
    the network's embedding alone. `recited` voices teach caution with strangers; in the
    mergers they would make one real voice on several phones count as several."""
    rng, trials, cases = np.random.default_rng(seed), defaultdict(list), []
    if is_own:
        pools = [one._replace(vectors=one.vectors[:, : voiceprint.EMBEDDING]) for one in pools]
    for pool in itertools.islice(itertools.cycle(pools), CASES):
        case = pool.draw(rng, int(2 ** rng.uniform(0, 4.7)))
        hierarchy, evidence = grouping.survey(case.vectors, is_own)
        cases.append((case._replace(vectors=None), hierarchy, evidence))
        trials["merger"] += merger_trials(hierarchy, evidence, case.speakers)
        trials["known"] += known_trials(rng, pool, is_own)
        for _ in range(0 if is_own else 6):
            trials["sets"] += set_trials(rng, pool)
    if not is_own:
        other_rng = np.random.default_rng(seed + 1)
        for _ in range(CASES // len(pools)):
            trials["known"] += known_trials(other_rng, recited, is_own)
            trials["sets"] += [x for _ in range(6) for x in set_trials(other_rng, recited)]
    found = {question: regress(question, some) for question, some in trials.items()}
    trials.clear()
    for case, hierarchy, evidence in cases:
        hierarchy = hierarchy.with_odds(found["merger"].log_odds(evidence))
        for question, count in (
            ("count given", case.speakers.max() + 1),
            ("count estimated", None),
        ):
            if (groups := grouping.divide(hierarchy, count)).any():
                placed = grouping.placement_evidence(hierarchy, groups, case.seconds, is_own)
                weights = np.full(len(groups), len(groups) ** -0.5)
                trials[question].append((placed, matches(case.speakers, groups), weights))
    return found | {question: regress(question, some) for question, some in trials.items()}


def all_odds(pools: list[Pool], recited: Pool, seed: int) -> dict[str, Any]:
    odds: dict[str, Any] = defaultdict(dict)
    for kind, is_own in (("voiceprint", False), ("any embedding", True)):
        for question, regression in fit_odds(pools, recited, is_own, seed).items():
            odds[question][kind] = regression._asdict()
    return odds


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
