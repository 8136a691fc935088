"""What a simulated corpus is made under."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from earmark.config.load import parse_assignment
from earmark.errors import EarmarkError, nearest
from earmark.simulate.processing import CODECS

Seconds = Annotated[float, Field(ge=0.2, le=3600)]
USERS_HELP = "Input should be all, own, or the people of each phone, such as [1, 1, [2, 3]]"
Person = Annotated[int, Field(ge=1)]
Users = tuple[Person | Annotated[tuple[Person, ...], Field(min_length=1)], ...]


@dataclass(frozen=True)
class Conditions:
    clips: Annotated[tuple[Annotated[int, Field(ge=1, le=10**6)], ...], Field(min_length=1)] = (
        48,
    ) * 8  # per phone
    rooms: Annotated[int, Field(ge=0, le=1000)] = 4  # that everyone uses
    seconds: tuple[Seconds, Seconds] = (3, 3)
    level_db: Annotated[float, Field(ge=-70, le=0)] = -30
    level_spread_db: Annotated[float, Field(ge=0, le=30)] = 4
    noise_db: Annotated[float, Field(ge=-60, le=60)] = 0  # added to every room's noise
    twins: bool = False  # the phones differ in their response alone
    processed: Annotated[float, Field(ge=0, le=1)] = 0  # share of the phones that process the voice
    codec: str = "wav"  # or `mixed`: each phone has its own
    users: Literal["all", "own"] | Annotated[Users, Field(min_length=1)] = "all"  # per phone
    own_rooms: Annotated[int, Field(ge=0, le=100)] = 0  # per person
    echo_db: Annotated[float, Field(ge=-60, le=30)] = 0  # added to every room's echoes
    holding_db: Annotated[float, Field(ge=0, le=10)] = 0  # the voice's colour, from clip to clip
    modern: bool = False  # wide-band and fairly flat phones
    tilt_db: Annotated[float, Field(ge=-30, le=30)] = 0  # if set, the phones differ by this alone
    processor: Literal["wiener", "ffmpeg"] = "wiener"

    def people(self, phone: int, speakers: int) -> tuple[int, ...]:
        """Who uses this phone. Phones and people count from 0. A short list of users repeats."""
        if isinstance(self.users, str):
            return tuple(range(speakers)) if self.users == "all" else (phone,)
        users = self.users[phone % len(self.users)]
        return (users - 1,) if isinstance(users, int) else tuple(user - 1 for user in users)


FIELD = Conditions((96,) * 12, rooms=12, level_spread_db=6)
NOTES = Conditions(
    rooms=0, own_rooms=3, seconds=(3, 10), noise_db=3, echo_db=-6, holding_db=2, modern=True,
    processed=0.5, processor="ffmpeg", codec="opus",
)  # fmt: skip
PRESETS = {
    "small": Conditions(),
    "studio": Conditions((240,) * 21, rooms=1, level_spread_db=1),
    "twins": replace(FIELD, rooms=1, twins=True),
    "field": FIELD,
    "messenger": replace(FIELD, codec="opus"),
    "processed": replace(FIELD, processed=1),
    "case": Conditions((110, 70, 45, 30, 20, 12, 8, 5), level_spread_db=3),
    "one": Conditions((200,), rooms=1, level_spread_db=1),
    "wild": Conditions(
        (80, 60, 40, 40, 30, 20, 12, 8),
        8,
        (1.5, 20),
        level_spread_db=6,
        processed=0.5,
        codec="mixed",
    ),
    "owners": replace(NOTES, clips=(36, 30, 24, 20, 16, 12, 10, 8), users="own"),
    "crossed": replace(NOTES, clips=(24,) * 8, rooms=12, own_rooms=0, users=(tuple(range(1, 9)),)),
    "burners": replace(NOTES, clips=(24, 18, 12, 10), users=(1,)),
    "household": replace(NOTES, clips=(64,), rooms=2, own_rooms=1, users=((1, 2, 3, 4),)),
    "ring": replace(
        NOTES, clips=(24, 16, 34, 20, 16, 24, 10), users=(1, 1, (2, 3), 4, 5, (6, 4), 7)
    ),
    "siblings": replace(NOTES, clips=(60, 60), rooms=3, own_rooms=0, users=((1, 2),), tilt_db=9),
}


def _known(kind: str, name: str, choices: Sequence[str]) -> None:
    if name not in choices:
        raise EarmarkError(f"There is no {kind} {name!r}; did you mean {nearest(name, choices)!r}?")


def choose_conditions(preset: str, assignments: Sequence[str]) -> Conditions:
    """A preset, changed by `key=value` settings."""
    _known("preset", preset, list(PRESETS))
    values = asdict(PRESETS[preset])
    for key, value in (item for text in assignments for item in parse_assignment(text).items()):
        _known("condition", key, list(values))
        is_single = isinstance(value, str) and key in ("seconds", "clips")
        values[key] = [value] * len(values[key]) if is_single else value
    try:
        conditions = TypeAdapter(Conditions).validate_python(values)
    except ValidationError as failure:
        error = failure.errors()[0]
        key = str(error["loc"][0])
        expected = USERS_HELP if key == "users" else error["msg"]
        raise EarmarkError(f"{key}: {expected}, but it is {error['input']!r}.") from None
    if not conditions.rooms + conditions.own_rooms:
        raise EarmarkError("rooms and own_rooms are both 0, which leaves nowhere to record.")
    _known("codec", conditions.codec, [*CODECS, "mixed"])
    return replace(conditions, seconds=(min(conditions.seconds), max(conditions.seconds)))
