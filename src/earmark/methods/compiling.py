"""Compile a function with numba, and keep the machine code where that is safe."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_name

_OPTIONS = {"nogil": True, "error_model": "numpy"}


def compiled(function: Callable[..., Any], *variant: object) -> Any:
    """`variant` holds the values that a closure was made for.

    numba keeps one index for each qualified name, and numbers its entries without a lock: two
    first compilations can leave one's entry pointing at the other's code. So each variant, on each
    kind of processor, gets a name of its own.
    """
    function.__qualname__ = "_".join(map(str, [function.__name__, *variant, get_host_cpu_name()]))
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the installation nor the home folder can be written to
        return numba.njit(**_OPTIONS)(function)
