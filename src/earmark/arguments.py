"""What Python callers pass, in the forms that scikit-learn and pandas have taught them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from earmark.errors import EarmarkError

Recordings = Sequence[np.ndarray | str | Path] | np.ndarray
Seed = int | np.random.RandomState | None
SEEDS = 2**31


def check_count(name: str, value: object, optional: bool = True) -> None:
    if not (value is None and optional) and not (isinstance(value, Integral) and int(value) >= 1):
        raise EarmarkError(f"{name} must be a whole number from 1 up, not {value!r}.")


def seed_of(random_state: Seed) -> int:
    """A number stands for itself. None draws from NumPy's global state, as in scikit-learn."""
    from sklearn.utils import check_random_state

    state = check_random_state(random_state)
    return int(random_state if isinstance(random_state, int | np.integer) else state.randint(SEEDS))


def rows_of(given: Any) -> Iterable[Any]:
    """Iterating over a DataFrame would give its columns' names. NaN may pad its rows."""
    if isinstance(given, str | os.PathLike):
        return [given]
    if not hasattr(given, "columns"):
        return given
    present = given.notna().to_numpy()
    lengths = present.shape[1] - present[:, ::-1].argmax(axis=1)
    return [row[:length] for row, length in zip(given.to_numpy(), lengths, strict=True)]


def samples_of(recording: Any) -> Any:
    """A file's samples; anything else as it is."""
    if not isinstance(recording, str | os.PathLike):
        return recording
    from earmark.files.audio.decode import decode
    from earmark.files.audio.samples import Unusable

    try:
        return decode(Path(recording).expanduser())[:]
    except Unusable as error:
        raise EarmarkError(f"{recording}: {error}.") from None
