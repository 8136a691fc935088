"""Random rooms and phones, and sound passing through them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import signal

from earmark.methods.samples import RATE

SIZE = 2048
HZ = np.fft.rfftfreq(SIZE, 1 / RATE)


def gain(db: float | np.ndarray) -> np.ndarray:
    return 10 ** (np.asarray(db) / 20)


@dataclass(frozen=True)
class Stage:
    """A room or a phone: an impulse response, then steady noise and perhaps a hum or whine."""

    response: np.ndarray
    noise: np.ndarray
    tone_hz: float
    tone_level: float

    def play(self, rng: np.random.Generator, sound: np.ndarray, noise_db: float = 0) -> np.ndarray:
        length = len(sound)
        white = rng.standard_normal(length + len(self.noise) - 1)
        phase = 2 * np.pi * (self.tone_hz * np.arange(length) / RATE + rng.random())
        noise = signal.oaconvolve(white, self.noise, "valid") + self.tone_level * np.sin(phase)
        return signal.oaconvolve(sound, self.response)[:length] + noise * gain(noise_db)


def _resonances(
    rng: np.random.Generator, count: int, height_db: float, q: tuple[float, float]
) -> np.ndarray:
    """Peaks and dips over `HZ`, in dB."""
    centre = rng.uniform(150, 7800, (count, 1))
    detuning = (HZ - centre) / (centre / rng.uniform(*q, (count, 1)) + 40)
    return (rng.normal(0, height_db, (count, 1)) / (1 + 4 * detuning**2)).sum(axis=0)


def _filter(curve_db: np.ndarray) -> np.ndarray:
    """The minimum-phase response with this magnitude, at unit energy."""
    cepstrum = np.fft.irfft(np.log(gain(curve_db)))
    cepstrum[1 : SIZE // 2] *= 2
    cepstrum[SIZE // 2 + 1 :] = 0
    response = np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))[: SIZE // 2]
    return response / np.linalg.norm(response)


def make_room(rng: np.random.Generator) -> Stage:
    """A direct path, early reflections, a tail that dulls as it decays, and low noise."""
    time = np.arange(RATE // 2) / RATE
    decay, white = rng.uniform(0.15, 0.7), rng.standard_normal(len(time))
    dull = signal.lfilter([0.3], [1, -0.7], white)
    tail = dull * gain(-60 * time / decay) + (white - dull) * gain(-90 * time / decay)
    tail[: RATE // 250] = 0
    response = tail / np.linalg.norm(tail) * gain(rng.uniform(-14, -3))
    response[rng.integers(RATE // 400, RATE // 40, 4)] += rng.normal(0, 0.07, 4)
    response[0] = 1
    level = gain(rng.uniform(-68, -52))
    colour = -rng.uniform(2, 7) * np.log2(1 + HZ / 150) + _resonances(rng, 4, 3, (1, 5))
    hum = float(level) * rng.choice([0, 0, 0.5])
    return Stage(
        response / np.linalg.norm(response), _filter(colour) * level, rng.choice([100, 120]), hum
    )


def make_phone(rng: np.random.Generator, microphone: np.ndarray | None = None) -> Stage:
    """A port and housing with resonances and reflections, band limits, gain and self-noise."""
    curve = _resonances(rng, 7, 7, (1, 6)) + _resonances(rng, 14, 4, (8, 40))
    curve += rng.normal(0, 1.5) * np.log2(1 + HZ / 500)
    curve -= 10 * np.log10(1 + (rng.uniform(60, 320) / (HZ + 5)) ** (2 * rng.integers(1, 4)))
    top = rng.choice([3400, 3800, 5500, 7000, 7400, 7800])
    curve -= np.minimum(10 * np.log10(1 + (HZ / top) ** (2 * rng.integers(6, 16))), 80)
    echoes = np.zeros(80)
    echoes[rng.integers(3, len(echoes), 4)] = rng.normal(0, 0.1, 4)
    echoes[0] = 1
    response = np.convolve(_filter(curve), echoes if microphone is None else microphone[:SIZE])
    speech_band = np.abs(np.fft.rfft(response, SIZE))[(HZ > 300) & (HZ < 3000)]
    response *= gain(rng.normal(0, 4)) / np.sqrt(np.mean(speech_band**2))
    level = gain(rng.uniform(-76, -58))
    colour = -rng.uniform(0, 4) * np.log2(1 + HZ / 200) + _resonances(rng, 6, 4, (1, 8))
    whine = float(level) * rng.choice([0, 0, 0, 0.3])
    return Stage(response, _filter(colour) * level, rng.uniform(500, 7500), whine)
