"""Play speakers through rooms and phones into a labelled folder."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from earmark.files.tables import write_table
from earmark.simulate.acoustics import gain, make_phone, make_room
from earmark.simulate.conditions import Conditions
from earmark.simulate.processing import CODECS, make_processing, write_coded

Speaker = Callable[[np.random.Generator, float], np.ndarray]  # that many seconds of speech


def write_corpus(
    out: Path,
    speakers: Mapping[str, Speaker],
    conditions: Conditions,
    seed: int,
    microphones: Sequence[np.ndarray] = (),
) -> int:
    """Write `audio/` and `labels.csv`. Names and order carry no label. Returns the clip count."""
    rng = np.random.default_rng(seed)
    rooms = [make_room(rng) for _ in range(conditions.rooms)]
    measured = [microphones[i] for i in rng.permutation(len(microphones))] or [None]
    phones = [make_phone(rng, measured[i % len(measured)]) for i in range(len(conditions.clips))]
    if conditions.twins:
        phones = [replace(phones[0], response=phone.response) for phone in phones]
    (out / "audio").mkdir(parents=True)
    rows = []
    for number, (phone, count) in enumerate(zip(phones, conditions.clips, strict=True), 1):
        processing = make_processing(rng) if rng.random() < conditions.processed else None
        codec = str(rng.choice(list(CODECS))) if conditions.codec == "mixed" else conditions.codec
        names = [list(speakers)[i] for i in rng.permutation(len(speakers))]
        for index in range(count):
            name, room = names[index % len(names)], int(rng.integers(len(rooms)))
            speech = speakers[name](rng, float(np.exp(rng.uniform(*np.log(conditions.seconds)))))
            speech = (
                speech
                / (speech.std() + 1e-9)
                * gain(rng.normal(conditions.level_db, conditions.level_spread_db))
            )
            sound = phone.play(
                rng, rooms[room].play(rng, speech, conditions.noise_db + rng.normal(0, 1))
            )
            sound = processing.apply(sound) if processing else sound
            path = write_coded(out / "audio" / rng.bytes(6).hex(), sound, codec)
            labels = {
                "device": f"simulated{number:02d}",
                "speaker": name,
                "room": f"room{room + 1:02d}",
            }
            rows.append({"path": path.name, **labels})
    write_table(out / "labels.csv", list(rows[0]), sorted(rows, key=lambda row: row["path"]))
    return len(rows)
