"""Random rooms and phones, and sound passing through them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import signal

from earmark.methods.samples import RATE

SIZE = 2048
HZ = np.fft.rfftfreq(SIZE, 1 / RATE)
DIRECT = RATE // 400  # samples after a response's peak that count as the direct path
LONGEST_ECHO = 2 * RATE
NOISES_PER_ROOM = 2
NOISE_SPREAD_DB = 4  # of each recorded noise, from clip to clip


def gain(db: float | np.ndarray) -> np.ndarray:
    return 10 ** (np.asarray(db) / 20)


@dataclass(frozen=True)
class Stage:
    """A room or a phone: an impulse response, then steady noise and perhaps a hum or whine.

    `noise` is the filter that colours white noise. `recordings` are noises to loop as they are.
    """

    response: np.ndarray
    noise: np.ndarray
    tone_hz: float
    tone_level: float
    recordings: tuple[np.ndarray, ...] = ()

    def play(self, rng: np.random.Generator, sound: np.ndarray, noise_db: float = 0) -> np.ndarray:
        length = len(sound)
        noise = self._recorded(rng, length) if self.recordings else self._steady(rng, length)
        return signal.oaconvolve(sound, self.response)[:length] + noise * gain(noise_db)

    def _steady(self, rng: np.random.Generator, length: int) -> np.ndarray:
        white = rng.standard_normal(length + len(self.noise) - 1)
        phase = 2 * np.pi * (self.tone_hz * np.arange(length) / RATE + rng.random())
        return signal.oaconvolve(white, self.noise, "valid") + self.tone_level * np.sin(phase)

    def _recorded(self, rng: np.random.Generator, length: int) -> np.ndarray:
        """A stretch of each recording, together about as loud as the steady noise would be."""
        stretches = np.array(
            [x[(np.arange(length) + rng.integers(len(x))) % len(x)] for x in self.recordings]
        )
        stretches -= stretches.mean(axis=1, keepdims=True)
        levels = gain(rng.normal(0, NOISE_SPREAD_DB, len(stretches))) / np.sqrt(len(stretches))
        return np.linalg.norm(self.noise) * (levels / (stretches.std(axis=1) + 1e-9)) @ stretches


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


def _direct_and_echoes(measured: np.ndarray) -> np.ndarray:
    """A room's response from its peak on, with a flat direct path of 1.

    The colour of the measured direct path is that of the loudspeaker and the microphone.
    """
    peak = int(np.abs(measured).argmax())
    response = measured[peak : peak + LONGEST_ECHO].astype(float)
    response /= np.linalg.norm(measured[max(peak - DIRECT, 0) : peak + DIRECT])
    response[:DIRECT] = 0
    response[0] = 1
    return response


def make_room(
    rng: np.random.Generator,
    measured: np.ndarray | None = None,
    noises: Sequence[np.ndarray] = (),
    echo_db: float = 0,
) -> Stage:
    """A direct path, early reflections, a tail that dulls as it decays, and low noise.

    A `measured` response and some of the recorded `noises` take the place of the random ones.
    """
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
    hum_hz = rng.choice([100, 120])
    response = response if measured is None else _direct_and_echoes(measured)
    response[1:] *= gain(echo_db)
    heard = tuple(noises[i] for i in rng.permutation(len(noises))[:NOISES_PER_ROOM])
    return Stage(response / np.linalg.norm(response), _filter(colour) * level, hum_hz, hum, heard)


def _high_pass(corner: float, order: int | np.integer) -> np.ndarray:
    """Butterworth's magnitude over `HZ`, in dB."""
    return -10 * np.log10(1 + (corner / (HZ + 5)) ** (2 * order))


def _low_pass(corner: float, order: int | np.integer) -> np.ndarray:
    return -np.minimum(10 * np.log10(1 + (HZ / corner) ** (2 * order)), 80)


def _any_curve(rng: np.random.Generator) -> np.ndarray:
    """Broad and sharp resonances, a slope, and any band from the telephone's up."""
    curve = _resonances(rng, 7, 7, (1, 6)) + _resonances(rng, 14, 4, (8, 40))
    curve += rng.normal(0, 1.5) * np.log2(1 + HZ / 500)
    curve += _high_pass(rng.uniform(60, 320), rng.integers(1, 4))
    return curve + _low_pass(rng.choice([3400, 3800, 5500, 7000, 7400, 7800]), rng.integers(6, 16))


def _modern_curve(rng: np.random.Generator) -> np.ndarray:
    """A flat wide-band microphone, its port's rise in the treble, and the maker's tuning."""
    curve = _resonances(rng, 6, 5, (1, 5)) + rng.normal(2, 3) * (HZ / HZ[-1]) ** 2
    curve += _high_pass(rng.uniform(50, 250), rng.integers(1, 4))
    return curve + _low_pass(rng.uniform(7000, 8000), 20)


def _coloured(sound: np.ndarray, curve_db: np.ndarray) -> np.ndarray:
    """`sound` through a filter with just this gain."""
    response = _filter(curve_db)
    return signal.oaconvolve(sound, response * gain(curve_db[0]) / abs(response.sum()))


def tilted(phone: Stage, fall_db: float) -> Stage:
    """The same phone, but falling by `fall_db` over the band, evenly in Hz."""
    curve = -fall_db * HZ / HZ[-1]
    return replace(
        phone, response=_coloured(phone.response, curve), noise=_coloured(phone.noise, curve)
    )


def held(rng: np.random.Generator, voice: np.ndarray, spread_db: float) -> np.ndarray:
    """The angle and the hand colour a voice a little differently in each clip."""
    curve = rng.normal(0, spread_db) * HZ / HZ[-1] + _resonances(rng, 2, spread_db, (1, 5))
    return _coloured(voice, curve)[: len(voice)]


def make_phone(
    rng: np.random.Generator, microphone: np.ndarray | None = None, modern: bool = False
) -> Stage:
    """A port and housing with resonances and reflections, band limits, gain and self-noise."""
    curve = _modern_curve(rng) if modern else _any_curve(rng)
    echoes = np.zeros(80)
    echoes[rng.integers(3, len(echoes), 4)] = rng.normal(0, 0.03 if modern else 0.1, 4)
    echoes[0] = 1
    response = np.convolve(_filter(curve), echoes if microphone is None else microphone[:SIZE])
    speech_band = np.abs(np.fft.rfft(response, SIZE))[(HZ > 300) & (HZ < 3000)]
    response *= gain(rng.normal(0, 4)) / np.sqrt(np.mean(speech_band**2))
    level = gain(rng.uniform(-76, -64 if modern else -58))
    colour = -rng.uniform(0, 4) * np.log2(1 + HZ / 200) + _resonances(rng, 6, 4, (1, 8))
    whine = float(level) * rng.choice([0, 0, 0, 0.3])
    return Stage(response, _filter(colour) * level, rng.uniform(500, 7500), whine)
