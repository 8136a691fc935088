"""Play speakers through rooms and phones into labelled clips, or a folder of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.errors import EarmarkError
from earmark.files.tables import write_table
from earmark.progress import Progress
from earmark.simulate.acoustics import Stage, gain, held, make_phone, make_room, tilted
from earmark.simulate.conditions import Conditions
from earmark.simulate.processing import CODECS, encode, make_processing, through_codec

Speaker = Callable[[np.random.Generator, float], np.ndarray]  # that many seconds of speech
LABELS = ("path", "device", "speaker", "room")


class Measured(NamedTuple):
    """Real sounds, at 16 kHz, to use in place of random ones. Any kind may be empty."""

    microphones: Sequence[np.ndarray] = ()  # impulse responses
    rooms: Sequence[np.ndarray] = ()  # impulse responses
    noises: Sequence[np.ndarray] = ()


NOTHING_MEASURED = Measured()


class Clip(NamedTuple):
    """`sound` is what the phone hands to its `codec`. `path` is a name that carries no label."""

    sound: np.ndarray
    codec: str
    path: str
    device: str
    speaker: str
    room: str

    def decoded(self) -> np.ndarray:
        """What a reader of the clip's file gets: float32 at 16 kHz."""
        return through_codec(self.sound, self.codec)


def _deal(rng: np.random.Generator, sounds: Sequence[np.ndarray], count: int) -> list:
    """`count` of the sounds, none twice before all are used; or as many None."""
    shuffled = [sounds[i] for i in rng.permutation(len(sounds))] or [None]
    return [shuffled[i % len(shuffled)] for i in range(count)]


def _phones(rng: np.random.Generator, conditions: Conditions, measured: Measured) -> list[Stage]:
    microphones = _deal(rng, measured.microphones, len(conditions.clips))
    phones = [make_phone(rng, microphone, conditions.modern) for microphone in microphones]
    if conditions.tilt_db:
        falls = np.linspace(0, conditions.tilt_db, len(phones))
        return [tilted(phones[0], fall) for fall in falls]
    if conditions.twins:
        return [replace(phones[0], response=phone.response) for phone in phones]
    return phones


def _voice(rng: np.random.Generator, speaker: Speaker, conditions: Conditions) -> np.ndarray:
    """One clip's speech, as it leaves for the phone."""
    speech = speaker(rng, float(np.exp(rng.uniform(*np.log(conditions.seconds)))))
    if conditions.holding_db:
        speech = held(rng, speech, conditions.holding_db)
    level_db = rng.normal(conditions.level_db, conditions.level_spread_db)
    return speech / (speech.std() + 1e-9) * gain(level_db)


def make_clips(
    speakers: Mapping[str, Speaker],
    conditions: Conditions,
    seed: int,
    measured: Measured = NOTHING_MEASURED,
) -> Iterator[Clip]:
    """Phone by phone. A phone's users take turns, each in a shared room or one of their own."""
    rng, names = np.random.default_rng(seed), list(speakers)
    users = [conditions.people(phone, len(names)) for phone in range(len(conditions.clips))]
    people = 1 + max(map(max, users))
    if people > len(names):
        raise EarmarkError(
            f"These conditions need {people} speakers, but the speech has {len(names)}. "
            "Each subfolder is a speaker, and so is each file outside one."
        )
    if conditions.users != "all":
        names = [names[i] for i in rng.permutation(len(names))]
    shared, own = conditions.rooms, conditions.own_rooms
    rooms = [
        make_room(rng, response, measured.noises, conditions.echo_db)
        for response in _deal(rng, measured.rooms, shared + own * people)
    ]
    for number, phone in enumerate(_phones(rng, conditions, measured)):
        if number == 0 or not conditions.tilt_db:  # phones that differ by a tilt share the rest
            is_processed = rng.random() < conditions.processed
            processing = make_processing(rng, conditions.processor) if is_processed else None
            is_mixed = conditions.codec == "mixed"
            codec = str(rng.choice(list(CODECS))) if is_mixed else conditions.codec
        for person in np.resize(rng.permutation(users[number]), conditions.clips[number]):
            room = int(rng.integers(shared + own))
            room += own * person if room >= shared else 0
            voice = _voice(rng, speakers[names[person]], conditions)
            air = rooms[room].play(rng, voice, conditions.noise_db + rng.normal(0, 1))
            sound = phone.play(rng, air)
            yield Clip(
                sound=processing.apply(sound) if processing else sound,
                codec=codec,
                path=rng.bytes(6).hex() + CODECS[codec].suffix,
                device=f"simulated{number + 1:02d}",
                speaker=names[person],
                room=f"room{room + 1:02d}",
            )


def write_corpus(
    out: Path,
    speakers: Mapping[str, Speaker],
    conditions: Conditions,
    seed: int,
    measured: Measured = NOTHING_MEASURED,
) -> int:
    """Write `audio/` and `labels.csv`. Names and order carry no label. Returns the clip count."""
    (out / "audio").mkdir(parents=True)
    rows = []
    progress = Progress("simulate", sum(conditions.clips))
    for clip in progress.over(make_clips(speakers, conditions, seed, measured)):
        (out / "audio" / clip.path).write_bytes(encode(clip.sound, clip.codec))
        rows.append({label: getattr(clip, label) for label in LABELS})
    write_table(out / "labels.csv", list(LABELS), sorted(rows, key=lambda row: row["path"]))
    return len(rows)
