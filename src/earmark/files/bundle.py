"""Bundles: the `.npz` files between steps. Arrays stay arrays; the other values are JSON.

A shard's bundle has `keys`, one for each recording, and arrays with one row for each key.
Frames of all its recordings lie end to end in one array, beside their `counts`.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.errors import EarmarkError
from earmark.files.inventory import path_of
from earmark.methods.sampling import evenly

Bundle = dict[str, Any]
FEW_FRAMES = 7


def save(path: Path, bundle: Bundle) -> None:
    arrays: Bundle = {name: x for name, x in bundle.items() if isinstance(x, np.ndarray)}
    rest = json.dumps({name: x for name, x in bundle.items() if name not in arrays})
    with path.open("wb") as file:
        np.savez(file, json=np.frombuffer(rest.encode(), np.uint8), **arrays)


def load(path: Path, *names: str) -> Bundle:
    """Read a bundle. With `names`, arrays that are not named are left on disk."""
    with np.load(path, allow_pickle=False) as file:
        wanted = [name for name in file if name != "json" and (not names or name in names)]
        return json.loads(file["json"].tobytes()) | {name: file[name] for name in wanted}


def load_intermediate(path: str | Path) -> Bundle:
    """A file of `work/` as a dict of arrays and plain values.

    Where it has a row for each recording, `paths` names the rows. Its `frames` are a list, with an
    array of shape (frames, features) for each recording.
    """
    bundle = load(Path(path))
    if "keys" in bundle:
        bundle["paths"] = list(map(path_of, bundle["keys"]))
    if "frames" in bundle:
        bundle["frames"] = unpack(bundle)
    return bundle


def pack(pieces: Sequence[np.ndarray]) -> Bundle:
    """Arrays of unequal length as `frames` and `counts`."""
    frames = np.concatenate(pieces) if len(pieces) else np.zeros(0, np.float32)
    return {"frames": frames, "counts": np.array([len(piece) for piece in pieces], np.int64)}


def unpack(bundle: Bundle) -> list[np.ndarray]:
    """The inverse of `pack`."""
    return np.split(bundle["frames"], np.cumsum(bundle["counts"]))[:-1]


class Shards:
    """The bundles of all shards, as one table whose row order does not depend on the sharding."""

    def __init__(self, paths: Sequence[Path]) -> None:
        keys = {path: load(path, "keys")["keys"] for path in paths}
        self.keys: list[str] = sorted(key for found in keys.values() for key in found)
        if not self.keys:
            raise EarmarkError("No usable recording in the input.")
        row = {key: index for index, key in enumerate(self.keys)}
        self._rows = {
            p: np.array([row[key] for key in found]) for p, found in keys.items() if found
        }
        self.stored_order = np.concatenate(list(self._rows.values()))

    def __len__(self) -> int:
        return len(self.keys)

    def each(self, *names: str) -> Iterator[tuple[np.ndarray, Bundle]]:
        """One shard at a time, with the rows that its recordings have in the whole."""
        for path, rows in self._rows.items():
            yield rows, load(path, *names)

    def apply(
        self, function: Callable[..., np.ndarray], names: Sequence[str], chosen: np.ndarray
    ) -> np.ndarray:
        """A row for each of the `chosen` rows, which are distinct, from `function` of the named
        arrays. One shard is in memory at a time."""
        places, whole = np.full(len(self), -1), None
        places[chosen] = np.arange(len(chosen))
        for path, rows in self._rows.items():
            if (kept := places[rows] >= 0).any() or (whole is None and not len(chosen)):
                with np.load(path, allow_pickle=False) as file:
                    part = function(*(file[x] if kept.all() else file[x][kept] for x in names))
                if whole is None:
                    whole = np.empty((len(chosen), *part.shape[1:]), part.dtype)
                whole[places[rows[kept]]] = part
        assert whole is not None
        return whole

    def gather(self, name: str, chosen: np.ndarray | None = None) -> np.ndarray:
        """One array of all shards, or its `chosen` rows."""
        return self.apply(np.asarray, [name], np.arange(len(self)) if chosen is None else chosen)

    def sample_frames(self, budget: int, seed: int) -> np.ndarray:
        """At most `budget` frames, shared evenly so that long recordings do not dominate."""
        counts = self.gather("counts")
        rng = np.random.default_rng(seed)
        quotas = _even_shares(counts, budget, rng)
        # With only a few frames from each, the same places in all would be a narrow sample.
        phases = np.where(quotas < FEW_FRAMES, rng.random(len(counts)), 0.5)
        picked: dict[int, np.ndarray] = {}
        for rows, bundle in self.each():
            for row, frames in zip(rows, unpack(bundle), strict=True):
                picked[row] = frames[evenly(len(frames), quotas[row], phases[row])]
        return np.concatenate([picked.pop(row) for row in range(len(self))])


def _even_shares(counts: np.ndarray, budget: int, rng: np.random.Generator) -> np.ndarray:
    ordered = np.sort(counts)
    spent = np.cumsum(ordered) + ordered * np.arange(len(counts) - 1, -1, -1)
    whole = int(np.searchsorted(spent, budget, side="right"))
    if whole == len(counts):
        return counts
    share, spare = divmod(budget - int(ordered[:whole].sum()), len(counts) - whole)
    quotas = np.minimum(counts, share)
    quotas[rng.permutation(np.flatnonzero(counts > share))[:spare]] += 1
    return quotas
