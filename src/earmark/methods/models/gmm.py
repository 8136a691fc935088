"""A diagonal Gaussian mixture: EM for the background model, and MAP supervectors."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.progress import Progress

BLOCK = 512  # frames whose responsibilities stay in the processor's cache
TASK = 16 * BLOCK
NEGLIGIBLE = np.float32(-40)  # keeps exp() and the products after it clear of denormals


@dataclass(frozen=True)
class Mixture:
    """`weights` (components,); `means` and `variances` (components, features)."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @cached_property
    def projection(self) -> np.ndarray:
        """`expand(x) @ projection` is log(weight * density), shape (frames, components)."""
        precision = 1 / self.variances
        spread = np.log(2 * np.pi * self.variances) + self.means**2 * precision
        constant = np.log(self.weights) - 0.5 * spread.sum(axis=1)
        rows = np.hstack([self.means * precision, -0.5 * precision, constant[:, None]])
        return np.ascontiguousarray(rows.T, np.float32)


def expand(frames: np.ndarray) -> np.ndarray:
    """[x, x^2, 1] in float32."""
    return np.hstack([frames, frames**2, np.ones((len(frames), 1))], dtype=np.float32)


def accumulate(mixture: Mixture, expanded: np.ndarray) -> tuple[np.ndarray, float]:
    """Responsibility-weighted sums of [x, x^2, 1] by component, and the log-likelihood."""
    projection = mixture.projection.T
    sums = np.zeros(projection.shape)
    likelihood = 0.0
    for start in range(0, len(expanded), BLOCK):
        block = expanded[start : start + BLOCK]
        joint = projection @ block.T
        peak = joint.max(axis=0)
        joint -= peak
        np.exp(np.maximum(joint, NEGLIGIBLE, out=joint), out=joint)
        total = joint.sum(axis=0)
        sums += joint @ (block / total[:, None])
        likelihood += float((peak + np.log(total)).sum(dtype=np.float64))
    return sums, likelihood


def e_step(mixture: Mixture, expanded: np.ndarray, threads: int = 1) -> tuple[np.ndarray, float]:
    """`accumulate` on several threads. The sums do not depend on their number."""
    tasks = [expanded[start : start + TASK] for start in range(0, len(expanded), TASK)]
    with ThreadPoolExecutor(threads) as pool:
        parts = list(pool.map(lambda task: accumulate(mixture, task), tasks))
    return np.sum([sums for sums, _ in parts], axis=0), sum(value for _, value in parts)


def m_step(sums: np.ndarray, variance_floor: float) -> Mixture:
    counts = sums[:, -1:] + 1e-10
    means, squares = np.split(sums[:, :-1] / counts, 2, axis=1)
    variances = np.maximum(squares - means**2, variance_floor)
    return Mixture(counts[:, 0] / counts.sum(), means, variances)


def fit_mixture(
    frames: np.ndarray,
    components: int,
    iterations: int,
    variance_floor: float,
    seed: int,
    threads: int = 1,
) -> Mixture:
    """EM on standardised frames, from means drawn among them."""
    components = min(components, len(frames))
    means = frames[np.random.default_rng(seed).choice(len(frames), components, replace=False)]
    mixture = Mixture(
        np.full(components, 1 / components), means.astype(float), np.ones(means.shape)
    )
    expanded = expand(frames)
    with threadpool_limits(1):
        for _ in Progress("EM", iterations).over(range(iterations)):
            mixture = m_step(e_step(mixture, expanded, threads)[0], variance_floor)
    return mixture


def statistics(mixture: Mixture, blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """One recording's soft frame counts (components,), and its summed offsets from the means,
    in standard deviations (components, features)."""
    sums = np.sum([accumulate(mixture, expand(frames))[0] for frames in blocks], axis=0)
    counts, first = sums[:, -1], sums[:, : mixture.means.shape[1]]
    offsets = (first - counts[:, None] * mixture.means) / np.sqrt(mixture.variances)
    return counts.astype(np.float32), offsets.astype(np.float32)


def supervector_units(weights: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """The factors that undo the scaling of `supervectors`, shape (components * features,)."""
    return (deviations / np.sqrt(weights)[:, None]).ravel().astype(np.float32)


def supervectors(
    weights: np.ndarray, counts: np.ndarray, offsets: np.ndarray, relevance: float
) -> np.ndarray:
    """MAP-adapted means less the UBM's, scaled so that distance approximates KL divergence.

    Takes `statistics` stacked over recordings; returns (recordings, components * features).
    """
    scale = (np.sqrt(weights) / (counts + relevance)).astype(np.float32)
    return (offsets * scale[..., None]).reshape(len(counts), offsets.shape[1] * offsets.shape[2])
