#!/usr/bin/env python3
"""Build 300 voice notes of 30 s, as phones save them, from real speech and simulated phones.

    make_notes.py CODEC OUT_DIR --data DATA_DIR [--seed N]

Writes OUT_DIR/audio and OUT_DIR/labels.csv, as make_corpus.py does. Needs `ffmpeg` on the PATH.
"""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import make_corpus
import numpy as np
from corpora import RATE, Part, arguments, write_labels

NOTES, CLIPS, PHONES, ROOMS = 300, 10, 8, 4
CODECS = {
    "opus": ("opus", "-ar 48000 -c:a libopus -b:a 24k -application voip"),
    "aac": ("m4a", "-ar 44100 -c:a aac -b:a 64k"),
}


def notes(rng: np.random.Generator, data: Path) -> Iterator[Part]:
    speech = make_corpus.read_speech(data)
    microphones = list(make_corpus.read_folder(data / "microphones").values())
    chosen = rng.permutation(len(microphones))[:PHONES]
    phones = [make_corpus.make_phone(rng, microphones[i]) for i in chosen]
    rooms = [make_corpus.make_room(rng) for _ in range(ROOMS)]
    for _ in range(NOTES):
        speaker, (phone, room) = rng.choice(list(speech)), rng.integers([PHONES, ROOMS])
        clips, level_db = rng.permutation(speech[speaker])[:CLIPS], rng.normal(-30, 3)
        heard = [make_corpus.record(rng, x, rooms[room], phones[phone], level_db) for x in clips]
        yield Part(np.concatenate(heard), f"phone{phone:02d}", speaker, f"room{room:02d}")


def main() -> None:
    args = arguments(__doc__, "speech/ and microphones/", list(CODECS)).parse_args()
    rng, (suffix, options), labels = np.random.default_rng(args.seed), CODECS[args.name], []
    (args.out / "audio").mkdir(parents=True)
    for samples, *truth in notes(rng, args.data):
        labels.append((name := f"{rng.bytes(6).hex()}.{suffix}", *truth))
        words = f"ffmpeg -v error -f f64le -ar {RATE} -i - {options}".split()
        subprocess.run([*words, args.out / "audio" / name], input=samples.tobytes(), check=True)
    write_labels(args.out, ("device", "speaker", "room"), labels)


if __name__ == "__main__":
    main()
