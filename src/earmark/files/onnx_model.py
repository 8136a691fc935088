"""A user's speaker model in ONNX, from a file, a folder or the Hugging Face Hub."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np

from earmark.errors import EarmarkError, some
from earmark.methods.frontend.fbank import fbank
from earmark.methods.samples import RATE, Samples

HUB = "hf:"
BLOCK = 30 * RATE  # a longer recording gets the mean over its blocks
LEAST = RATE // 2  # a shorter one is repeated


def _require(library: str) -> None:
    if find_spec(library) is None:
        raise EarmarkError(f"This needs {library}: install Earmark with its `onnx` extra.")


def _only_model(names: Sequence[str], where: str) -> str:
    models = sorted(name for name in names if name.lower().endswith(".onnx"))
    if len(models) != 1:
        found = f"several ONNX models: name one of {some(models)}" if models else "no .onnx file"
        raise EarmarkError(f"{where} holds {found}.")
    return models[0]


def _download(given: str) -> Path:
    _require("huggingface_hub")
    from huggingface_hub import hf_hub_download, list_repo_files

    address, _, revision = given.removeprefix(HUB).partition("@")
    parts = address.strip("/").split("/")
    repository, name = "/".join(parts[:2]), "/".join(parts[2:])
    try:
        name = name or _only_model(list_repo_files(repository, revision=revision or None), given)
        return Path(hf_hub_download(repository, name, revision=revision or None))
    except EarmarkError:
        raise
    except Exception as error:  # each release of the client has its own HTTP library's errors
        raise EarmarkError(f"{given} could not be fetched: {error}") from None


def find_model(given: str) -> Path:
    """A file, a folder with one model, or `hf:OWNER/NAME[/FILE][@REVISION]`."""
    _require("onnxruntime")
    if given.startswith(HUB):
        return _download(given)
    path = Path(given).expanduser().absolute()
    if path.is_dir():
        return path / _only_model([str(x.relative_to(path)) for x in path.rglob("*")], given)
    if not path.is_file():
        raise EarmarkError(f"{given} does not exist. A model on the hub is {HUB}OWNER/NAME.")
    return path


def load_model(file: Path) -> Callable[[Samples], np.ndarray]:
    """The model takes samples, as (batch, samples) or (batch, 1, samples), or Kaldi's bands less
    their mean, as (batch, frames, bands) or (batch, bands, frames)."""
    _require("onnxruntime")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    except Exception as error:  # the runtime's errors have no common base
        raise EarmarkError(f"{file} is no usable ONNX model: {error}") from None
    inputs, outputs = session.get_inputs(), [one.name for one in session.get_outputs()]
    output = next((name for name in outputs if "emb" in name.lower()), outputs[0])
    sizes = [size if isinstance(size, int) else 0 for size in inputs[0].shape[1:]]  # 0: any
    if len(inputs) != 1 or sizes.count(0) != 1 or len(sizes) > 2:
        raise EarmarkError(
            f"{file} takes {some([f'{one.name} {one.shape}' for one in inputs])}, but a speaker "
            "model must take one input of any length: samples, or frames of mel bands."
        )

    def run(samples: np.ndarray) -> np.ndarray:
        given = np.resize(samples, max(len(samples), LEAST))
        if max(sizes) > 1:
            given = fbank(given, max(sizes))
            given = (given - given.mean(axis=0)).transpose((1, 0) if sizes[0] else (0, 1))
        try:
            shaped = given.reshape(1, *(size or -1 for size in sizes))
            return np.squeeze(session.run([output], {inputs[0].name: shaped})[0])
        except Exception as error:
            raise EarmarkError(f"{file} failed on a recording: {error}") from None

    def embed(samples: Samples) -> np.ndarray:
        edges = np.linspace(0, len(samples), -(-len(samples) // BLOCK) + 1).astype(int)
        return np.array([run(samples[a:b]) for a, b in pairwise(edges)], np.float32).mean(axis=0)

    return embed
