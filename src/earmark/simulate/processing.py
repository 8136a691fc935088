"""What phones and apps do to a voice: noise suppression, gain control, gating and codecs."""

from __future__ import annotations

import io
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from scipy import ndimage, signal

from earmark.methods.samples import RATE
from earmark.simulate.acoustics import gain


class Codec(NamedTuple):
    """In soundfile's terms."""

    suffix: str
    container: str
    subtype: str
    rate: int = RATE
    compression_level: float | None = None


CODECS = {
    "wav": Codec(".wav", "WAV", "PCM_16"),
    "opus": Codec(".opus", "OGG", "OPUS", RATE, 0.94),
    "vorbis": Codec(".ogg", "OGG", "VORBIS", RATE, 0.8),
    "mp3": Codec(".mp3", "MP3", "MPEG_LAYER_III", RATE, 0.7),
    "ulaw": Codec(".wav", "WAV", "ULAW", 8000),
    "gsm": Codec(".wav", "WAV", "GSM610", 8000),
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


@dataclass(frozen=True)
class FFmpegProcessing:
    """FFmpeg's noise suppressor, which tracks the noise floor, and then its compressor."""

    suppression_db: float
    ratio: float

    def apply(self, sound: np.ndarray) -> np.ndarray:
        import av.filter

        graph = av.filter.Graph()
        graph.link_nodes(
            graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono"),
            graph.add("afftdn", f"nr={self.suppression_db}:nf=-50:tn=1"),
            graph.add("acompressor", f"threshold=0.03:ratio={self.ratio}:makeup=2"),
            graph.add("aformat", "flt"),
            graph.add("abuffersink"),
        ).configure()
        frame = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        graph.push(frame)
        graph.push(None)
        pieces = []
        while True:
            try:
                pieces.append(np.ravel(graph.pull().to_ndarray()))
            except EOFError:
                return np.concatenate(pieces)


def make_processing(rng: np.random.Generator, processor: str) -> Processing | FFmpegProcessing:
    suppression_db, ratio = rng.uniform(3, 25), rng.uniform(1, 4)
    if processor == "ffmpeg":
        return FFmpegProcessing(suppression_db, ratio)
    return Processing(suppression_db, ratio, rng.random() < 0.25)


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


def encode(sound: np.ndarray, codec: str) -> bytes:
    """A whole file."""
    _, container, subtype, rate, level = CODECS[codec]
    sound = np.clip(sound if rate == RATE else soxr.resample(sound, RATE, rate), -1, 1)
    file = io.BytesIO()
    with soundfile.SoundFile(
        file, "w", rate, 1, subtype, format=container, compression_level=level
    ) as output:
        for start in range(0, len(sound), RATE):
            output.write(sound[start : start + RATE])
    return file.getvalue()


def through_codec(sound: np.ndarray, codec: str) -> np.ndarray:
    """Encoded and decoded again: float32 at 16 kHz."""
    samples, rate = soundfile.read(io.BytesIO(encode(sound, codec)), dtype="float32")
    return samples if rate == RATE else soxr.resample(samples, rate, RATE)
