"""What a simulated corpus is made under."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from earmark.config.load import parse_assignment
from earmark.errors import EarmarkError, nearest
from earmark.simulate.processing import CODECS

Seconds = Annotated[float, Field(ge=0.2, le=3600)]


@dataclass(frozen=True)
class Conditions:
    clips: Annotated[tuple[Annotated[int, Field(ge=1, le=10**6)], ...], Field(min_length=1)] = (
        48,
    ) * 8  # per phone
    rooms: Annotated[int, Field(ge=1, le=1000)] = 4
    seconds: tuple[Seconds, Seconds] = (3, 3)
    level_db: Annotated[float, Field(ge=-70, le=0)] = -30
    level_spread_db: Annotated[float, Field(ge=0, le=30)] = 4
    noise_db: Annotated[float, Field(ge=-60, le=60)] = 0  # added to every room's noise
    twins: bool = False  # the phones differ in their response alone
    processed: Annotated[float, Field(ge=0, le=1)] = 0  # share of the phones that process the voice
    codec: str = "wav"  # or `mixed`: each phone has its own


FIELD = Conditions((96,) * 12, rooms=12, level_spread_db=6)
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
        (80, 60, 40, 40, 30, 20, 12, 8), 8, (1.5, 20), 6, processed=0.5, codec="mixed"
    ),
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
        raise EarmarkError(
            f"{error['loc'][0]}: {error['msg']}, but it is {error['input']!r}."
        ) from None
    _known("codec", conditions.codec, [*CODECS, "mixed"])
    return replace(conditions, seconds=(min(conditions.seconds), max(conditions.seconds)))
