"""The libraries that Earmark imports. Their releases count in keys, and stand in `run.json`."""

from __future__ import annotations

from functools import cache
from importlib.metadata import PackageNotFoundError, version

_SAME_NAME = (
    "av babel huggingface_hub jinja2 llvmlite markupsafe matplotlib numba numpy "
    "onnxruntime pandas pydantic scipy snakemake soundfile soxr threadpoolctl torch typer"
)
# The name of each one's distribution, by its import name.
LIBRARIES = {name: name for name in _SAME_NAME.split()} | {
    "bs4": "beautifulsoup4",
    "PIL": "pillow",
    "pysilk": "silk-python",
    "pytorch_lightning": "pytorch-lightning",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


@cache
def release(library: str) -> str:
    """Empty if it is not installed, as most are not in a job's conda environment."""
    try:
        return version(LIBRARIES[library])
    except PackageNotFoundError:
        return ""
