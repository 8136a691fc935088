"""Spare Earmark's own short processes most of the cycle collector's work."""

import atexit
import gc


def collect_rarely() -> None:
    """Imports make many objects and no garbage, and the system frees all memory at exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
