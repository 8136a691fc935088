"""What a method of clustering phones stands for: its features, kernels and fusion."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from earmark.errors import too_few
from earmark.methods.clustering.methods import CHANNEL
from earmark.workflow.plan import Aside, Job

OWN_KERNELS = "own"
LEAST_CONTEXTS, MOST_CONTEXTS = 8, 512  # per recording


def _files(job: Job) -> int:
    return sum(len(shard.entries) for shard in job.sources.shards)


def count(job: Job) -> int | None:
    """The number of phones, if it is given. One that is plainly too high starts no job."""
    devices, is_cut = job.config.devices, job.config.segments.model_dump(exclude_none=True)
    if devices and not is_cut and 0 < _files(job) < devices:
        raise too_few(_files(job), devices)
    return devices


def count_is_unknown(job: Job) -> bool:
    return not job.config.devices


def is_paper_method(job: Job) -> bool:
    return job.wildcards.get("method", job.config.method) != CHANNEL


def context_quota(job: Job) -> int:
    """A power of two, so that one file more or less hardly ever changes it."""
    share = job.config.context.frames // max(_files(job) * (job.config.segments.pieces or 1), 1)
    return min(max(1 << share.bit_length(), LEAST_CONTEXTS), MOST_CONTEXTS)


def kernel_choices(job: Job) -> list[dict[str, str]]:
    return [{"choice": choice} for choice in job.wildcards["choices"]]


def embeddings(job: Job) -> list[dict[str, tuple[str, ...]]]:
    """Fusion-3 embeds each feature alone. Fusion-1 and -2 embed all at once: under one kernel, or
    under one each."""
    names, fusion = job.config.all_methods()[job.wildcards["method"]]
    assert names is not None
    choice = job.wildcards["choice"]
    kernels = tuple(job.config.kernel_of(n) if choice == OWN_KERNELS else choice for n in names)
    if fusion == 3:
        return [{"features": (n,), "kernels": (k,)} for n, k in zip(names, kernels, strict=True)]
    return [{"features": names, "kernels": kernels[:1] if fusion == 1 else kernels}]


def features(job: Job) -> list[dict[str, str]]:
    return [{"feature": name} for name in job.wildcards["features"]]


def kernel_settings(job: Job) -> dict[str, Any]:
    kernels = job.wildcards["kernels"]
    neighbours = job.config.kernels.neighbours if "gaussian" in kernels else 0
    return {"kernels": kernels, "neighbours": neighbours}


def feature_kind(job: Job) -> str:
    """A built-in feature's name; for a user's, `function` or `vectors`."""
    own = job.config.features.get(name := job.wildcards["feature"])
    return name if own is None else "vectors" if own.vectors else "function"


def own_table(job: Job) -> Aside:
    table = Path(str(job.config.features[job.wildcards["feature"]].vectors)).absolute()
    return Aside(str(table), job.sources.watch(table).sha256)


def own_function(job: Job) -> dict[str, Any]:
    """Its key takes the user's model; or their module, and the modules beside it that it names."""
    from earmark.files.embedding import split_function
    from earmark.files.onnx_model import find_model

    own = job.config.features[name := job.wildcards["feature"]]
    if own.onnx:
        model = find_model(own.onnx)
        return {"file": Aside(str(model), job.sources.watch(model.resolve()).sha256)}
    file, function = split_function(name, str(own.function))
    hashes, waiting = {}, [file]
    while waiting:
        module = waiting.pop()
        if module not in hashes:
            hashes[module] = job.sources.watch(module).sha256
            code = module.read_bytes()
            waiting += [p for p in sorted(module.parent.glob("*.py")) if p.stem.encode() in code]
    path = str(file.absolute())
    return {"file": Aside(path, [path, *hashes.values()]), "function": function}


def own_method(job: Job) -> str | None:
    return job.config.own_method()


def own_stamp(job: Job) -> dict[str, str]:
    """What a model or a calibration records of the feature."""
    from earmark.casework.embedding import stamp

    return stamp(job.config, job.wildcards["feature"])
