"""Where the package and its workflow are."""

from __future__ import annotations

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def workflow_home() -> Path:
    """The folder with the Snakefile: inside an installed package, else the checkout."""
    bundled = PACKAGE / "bundled"
    return bundled if bundled.is_dir() else PACKAGE.parent.parent
