"""What phones and apps do to a voice: noise suppression, gain control, gating and codecs."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import ndimage, signal

from earmark.methods.samples import RATE
from earmark.simulate.acoustics import gain

# name: suffix, format, subtype, sample rate, compression level
CODECS: dict[str, tuple[str, str, str, int, float | None]] = {
    "wav": (".wav", "WAV", "PCM_16", RATE, None),
    "opus": (".opus", "OGG", "OPUS", RATE, 0.94),
    "vorbis": (".ogg", "OGG", "VORBIS", RATE, 0.8),
    "mp3": (".mp3", "MP3", "MPEG_LAYER_III", RATE, 0.7),
    "ulaw": (".wav", "WAV", "ULAW", 8000, None),
    "gsm": (".wav", "WAV", "GSM610", 8000, None),
}


@dataclass(frozen=True)
class Processing:
    suppression_db: float
    ratio: float
    gate: bool

    def apply(self, sound: np.ndarray) -> np.ndarray:
        sound = _level(_suppress(sound, self.suppression_db), self.ratio)
        if self.gate:
            envelope = _envelope(sound, 0.03)
            sound = sound * (envelope > 1.2 * np.quantile(envelope, 0.1))
        return sound


def make_processing(rng: np.random.Generator) -> Processing:
    return Processing(rng.uniform(3, 25), rng.uniform(1, 4), rng.random() < 0.25)


def _envelope(sound: np.ndarray, seconds: float) -> np.ndarray:
    return np.sqrt(np.abs(ndimage.uniform_filter1d(sound**2, int(seconds * RATE))) + 1e-14)


def _suppress(sound: np.ndarray, depth_db: float) -> np.ndarray:
    """A Wiener filter against the noise of the quietest frames."""
    transform = signal.ShortTimeFFT(np.sqrt(signal.windows.hann(320, sym=False)), 160, RATE)
    spectrum = transform.stft(sound)
    power = ndimage.uniform_filter1d(np.abs(spectrum) ** 2, 3) + 1e-20
    noise = 3 * np.quantile(power, 0.1, axis=1, keepdims=True)
    return transform.istft(spectrum * np.maximum(1 - noise / power, gain(-depth_db)), k1=len(sound))


def _level(sound: np.ndarray, ratio: float) -> np.ndarray:
    return sound * (np.maximum(_envelope(sound, 0.25), 0.004) / 0.04) ** (1 / ratio - 1)


def write_coded(stem: Path, sound: np.ndarray, codec: str) -> Path:
    suffix, container, subtype, rate, level = CODECS[codec]
    sound = np.clip(sound if rate == RATE else soxr.resample(sound, RATE, rate), -1, 1)
    path = stem.with_suffix(suffix)
    with (
        path.open("wb") as file,
        soundfile.SoundFile(
            file, "w", rate, 1, subtype, format=container, compression_level=level
        ) as output,
    ):
        for start in range(0, len(sound), RATE):
            output.write(sound[start : start + RATE])
    return path
