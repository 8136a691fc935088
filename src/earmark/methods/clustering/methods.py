"""The table of methods: which features each uses, and how it fuses them."""

from __future__ import annotations

from typing import NamedTuple

FEATURES = ("mfcc", "ivector", "gs", "dbf", "dr")
CHANNEL = "channel"


class Method(NamedTuple):
    """`features` of None stands for the config's `fusion.features`."""

    features: tuple[str, ...] | None
    fusion: int = 3


METHODS = {
    **{name: Method((name,)) for name in FEATURES},
    "fusion1": Method(None, 1),
    "fusion2": Method(None, 2),
    "fusion3": Method(None, 3),
}
