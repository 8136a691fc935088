#!/usr/bin/env python3
"""Build a labelled corpus of real speech heard through simulated phones.

    make_corpus.py CONDITION OUT_DIR --data DATA_DIR [--seed N]

Writes OUT_DIR/audio/<random name>.wav (16 kHz, 3 s) and OUT_DIR/labels.csv
(path within audio/, device, speaker, room).
Names, order and headers carry no label. Needs numpy, scipy and soundfile.
It shares no code with `earmark simulate`. docs/simulate.md describes the conditions and the data.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
from corpora import RATE, Part, arguments, gain, write
from scipy import signal

CLIP = 3 * RATE
HZ = np.fft.rfftfreq(4096, 1 / RATE)


@dataclass(frozen=True)
class Condition:
    clips_per_device: tuple[int, ...]
    rooms: int = 1
    level_spread_db: float = 1.0
    own_noise: bool = True  # False: phones share one gain and one noise floor
    opus: bool = False
    processed: bool = False  # True: each phone suppresses noise and evens out levels


CONDITIONS = {
    "studio": Condition((240,) * 21),
    "small": Condition((48,) * 8),
    "twins": Condition((96,) * 12, level_spread_db=6.0, own_noise=False),
    "field": Condition((96,) * 12, rooms=12, level_spread_db=6.0),
    "messenger": Condition((96,) * 12, rooms=12, level_spread_db=6.0, opus=True),
    "processed": Condition((96,) * 12, rooms=12, level_spread_db=6.0, processed=True),
    "case": Condition((110, 70, 45, 30, 20, 12, 8, 5), rooms=4, level_spread_db=3.0),
    "one": Condition((200,)),
}


@dataclass(frozen=True)
class Phone:
    response: np.ndarray
    noise: np.ndarray
    gain_db: float
    noise_db: float


@dataclass(frozen=True)
class Room:
    response: np.ndarray
    noise: np.ndarray
    noise_db: float


def unit(x: np.ndarray) -> np.ndarray:
    return x / np.linalg.norm(x)


def bumps_db(rng: np.random.Generator, count: int, height_db: float) -> np.ndarray:
    """A smooth random curve over HZ: a few resonances and dips."""
    centre = rng.uniform(200, 7500, (count, 1))
    width = rng.uniform(150, 900, (count, 1))
    height = rng.normal(0, height_db, (count, 1))
    return (height * np.exp(-0.5 * ((HZ - centre) / width) ** 2)).sum(axis=0)


def fir(curve_db: np.ndarray) -> np.ndarray:
    return unit(signal.firwin2(257, HZ, gain(curve_db), fs=RATE))


def coloured(rng: np.random.Generator, shape: np.ndarray) -> np.ndarray:
    return signal.fftconvolve(rng.standard_normal(CLIP + len(shape) - 1), shape, "valid")


def make_phone(rng: np.random.Generator, microphone: np.ndarray) -> Phone:
    """A measured microphone behind a random housing, high-pass and band limit."""
    top = rng.choice([3600, 7000, 7600], p=[0.3, 0.3, 0.4])
    band = signal.butter(2, rng.uniform(60, 300), "highpass", fs=RATE, output="sos")
    band = np.vstack([band, signal.butter(10, top, fs=RATE, output="sos")])
    response = signal.sosfilt(band, np.convolve(microphone, fir(bumps_db(rng, 8, 6.0))))
    in_band = np.abs(np.fft.rfft(response, 4096))[(HZ > 300) & (HZ < 3000)]
    tilt = -rng.uniform(0, 4) * np.log2(1 + HZ / 200)
    return Phone(
        response=response / np.sqrt(np.mean(in_band**2)),
        noise=fir(tilt + bumps_db(rng, 6, 4.0)),
        gain_db=rng.normal(0, 4),
        noise_db=rng.uniform(-72, -58),
    )


def make_room(rng: np.random.Generator) -> Room:
    """A direct path, a decaying diffuse tail and a steady background noise."""
    seconds = np.arange(RATE // 2) / RATE
    tail = rng.standard_normal(len(seconds)) * gain(-60 * seconds / rng.uniform(0.2, 0.6))
    tail[: RATE // 400] = 0
    response = unit(tail) * gain(rng.uniform(-12, -3))
    response[0] = 1
    tilt = -rng.uniform(3, 7) * np.log2(1 + HZ / 150)
    return Room(unit(response), fir(tilt + bumps_db(rng, 4, 3.0)), rng.uniform(-66, -52))


def record(
    rng: np.random.Generator, speech: np.ndarray, room: Room, phone: Phone, level_db: float
) -> np.ndarray:
    voice = speech / speech.std() * gain(level_db)
    air = signal.fftconvolve(voice, room.response)[:CLIP]
    air += coloured(rng, room.noise) * gain(room.noise_db)
    heard = signal.fftconvolve(air, phone.response)[:CLIP] * gain(phone.gain_db)
    return np.clip(heard + coloured(rng, phone.noise) * gain(phone.noise_db), -1, 1)


def voice_processing(samples: np.ndarray, depth_db: float, ratio: float) -> np.ndarray:
    """Spectral noise suppression down to -depth_db, then a level compressor."""
    spectrum = signal.stft(samples, nperseg=256)[2]
    power = np.abs(spectrum) ** 2 + 1e-20
    floor = 6 * np.quantile(power, 0.15, axis=1, keepdims=True)
    spectrum *= np.maximum(1 - floor / power, gain(-depth_db))
    cleaned = signal.istft(spectrum, nperseg=256)[1][:CLIP]
    envelope = np.sqrt(signal.lfilter([1e-3], [1, -0.999], cleaned**2) + 1e-5)
    return np.clip(cleaned * (envelope / 0.03) ** (1 / ratio - 1), -1, 1)


def through_opus(samples: np.ndarray) -> np.ndarray:
    """One round trip at roughly the bit rate of a messenger's voice note."""
    packed = io.BytesIO()
    soundfile.write(packed, samples, RATE, format="OGG", subtype="OPUS", compression_level=0.95)
    packed.seek(0)
    return soundfile.read(packed)[0][:CLIP]


def read_folder(folder: Path) -> dict[str, np.ndarray]:
    return {path.stem: soundfile.read(path)[0] for path in sorted(folder.glob("*.flac"))}


def read_speech(data: Path) -> dict[str, np.ndarray]:
    return {name: x.reshape(-1, CLIP) for name, x in read_folder(data / "speech").items()}


def readers(data: Path) -> Iterator[Part]:
    """The speech as it is: every reader's own real microphone and room."""
    for name, clips in read_speech(data).items():
        yield from (Part(clip, name, name, name) for clip in clips)


def simulate(rng: np.random.Generator, condition: Condition, data: Path) -> Iterator[Part]:
    speech = read_speech(data)
    microphones = list(read_folder(data / "microphones").values())
    chosen = rng.permutation(len(microphones))[: len(condition.clips_per_device)]
    phones = [make_phone(rng, microphones[i]) for i in chosen]
    if not condition.own_noise:
        phones = [replace(phones[0], response=phone.response) for phone in phones]
    rooms = [make_room(rng) for _ in range(condition.rooms)]

    for number, (phone, count) in enumerate(zip(phones, condition.clips_per_device, strict=True)):
        speakers = rng.permutation(list(speech))
        room_of = {speaker: int(rng.integers(len(rooms))) for speaker in speakers}
        order = {speaker: rng.permutation(len(speech[speaker])) for speaker in speakers}
        processing = rng.uniform([3, 1], [30, 4]) if condition.processed else None
        for index in range(count):
            turn, slot = divmod(index, len(speakers))
            speaker = speakers[slot]
            clip = speech[speaker][order[speaker][turn % len(order[speaker])]]
            level_db = rng.normal(-30, condition.level_spread_db)
            samples = record(rng, clip, rooms[room_of[speaker]], phone, level_db)
            if processing is not None:
                samples = voice_processing(samples, *processing)
            if condition.opus:
                samples = through_opus(samples)
            yield Part(samples, f"phone{number:02d}", speaker, f"room{room_of[speaker]:02d}")


def main() -> None:
    parser = arguments(__doc__, "speech/ and microphones/", [*CONDITIONS, "readers"])
    parser.add_argument("--scale", type=int, default=1, help="multiply the clips per phone")
    parser.add_argument("--pieces", type=int, default=1, help="cut each clip into so many files")
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    if args.name == "readers":
        recordings = readers(args.data)
    else:
        condition = CONDITIONS[args.name]
        counts = tuple(args.scale * count for count in condition.clips_per_device)
        recordings = simulate(rng, replace(condition, clips_per_device=counts), args.data)
    pieces = (
        [one._replace(samples=piece)]
        for one in recordings
        for piece in np.array_split(one.samples, args.pieces)
    )
    write(rng, pieces, args.out)


if __name__ == "__main__":
    main()
