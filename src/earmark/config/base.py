"""What all config sections share: strict keys, lenient spelling, one line of help per setting."""

from __future__ import annotations

from collections.abc import Mapping
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.fields import FieldInfo

NOTHING = ("", "~", "null", "none")


def setting(default: Any, description: str, **bounds: Any) -> Any:
    return Field(default, description=description, **bounds)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        if given in (None, ""):
            return {}
        if not isinstance(given, Mapping):
            return given
        tidy = {str(key).strip().lower().replace("-", "_"): value for key, value in given.items()}
        return {key: _tidy(value, cls.model_fields.get(key)) for key, value in tidy.items()}


def _tidy(value: Any, field: FieldInfo | None) -> Any:
    """Text as YAML, `--set` and `--config` deliver it, in the form that the field's type takes."""
    if field is None or not (value is None or isinstance(value, str)):
        return value
    word, kind = (value or "").strip().lower(), get_origin(field.annotation)
    if word in NOTHING and NoneType in get_args(field.annotation):
        return None
    if kind in (list, dict) and word in NOTHING:
        return kind()
    if kind is list:
        return [value]
    return word if kind is Literal else value
