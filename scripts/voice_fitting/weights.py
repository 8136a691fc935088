"""Fit the speaker network, the supervectors' axes and the detector of speech."""

from __future__ import annotations

import itertools

import numpy as np
import soxr
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn

from earmark.methods.models import gmm
from earmark.methods.samples import RATE
from earmark.methods.speakers import bands, voiceprint
from earmark.methods.speakers.background import Weights
from earmark.methods.speakers.network import DILATIONS, LEAST_VARIANCE, STEM, STRIDE, TAPS
from earmark.simulate.demo import synthetic_speakers

from voice_fitting.examples import BATCH, SIZES, batches

CHANNELS, POOLED = 192, 512
MARGIN, SCALE = 0.2, 24.0  # of the additive-margin softmax
SUPERVECTOR_BATCHES, NUISANCE_AXES = 300, 96
SPEECH_WEIGHT = 10  # to lose speech is this much worse than to take a noise for speech
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.1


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
