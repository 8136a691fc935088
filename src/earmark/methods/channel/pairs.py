"""Do two clusters differ as phones do, or only as voices and rooms do?

Distance alone cannot say: one unusual voice lies further from its phone than two similar phones
lie apart. But a phone shifts both spectra alike, and holds many voices without a gap between them.
"""

from __future__ import annotations

import numpy as np

from earmark.methods.channel.cepstra import FLOOR, UPPER, voice_spread
from earmark.methods.channel.metric import PHONE_SHAPES, Cloud, Fit, distances, means
from earmark.methods.channel.odds import ODDS, Evidence
from earmark.methods.channel.spectra import Measures

BROAD = 48  # terms that describe resonances; the rest are harmonics and echoes
BANDS = 32
LARGE = 60  # recordings, beyond which a cluster is no surer


class Judge:
    """Weighs all pairs of a grouping's clusters."""

    def __init__(self, cloud: Cloud, measures: Measures) -> None:
        floor, upper = cloud.vectors[:, FLOOR], cloud.vectors[:, UPPER]
        scale = voice_spread()[1:BROAD].astype(np.float32)
        self.origin = cloud.mean[1:BROAD] / scale
        self.views = {
            "floor": floor[:, 1:BROAD] / scale,
            "upper": upper[:, 1:BROAD] / scale,
            "contrast": (upper - floor)[:, 1:BROAD] / scale,
            "fine": np.hstack([floor[:, BROAD:], upper[:, BROAD:]]) / 2,
            "pitch": 4 * (measures.pitch - measures.pitch.mean())[:, None],
        }
        self.levels = measures.spectra[..., 1:].reshape(len(cloud), 2, BANDS, -1).mean(axis=3)
        self.squares = np.stack([np.vecdot(view, view) for view in self.views.values()], axis=1)

    def odds(self, fit: Fit) -> np.ndarray:
        """Log-odds that two clusters are one phone, shape (clusters, clusters)."""
        odds = ODDS["same_phone"](self.evidence(fit))
        np.fill_diagonal(odds, -np.inf)
        return np.maximum(odds, odds.T)

    def evidence(self, fit: Fit) -> Evidence:
        """Logarithms, each of shape (clusters, clusters)."""
        sizes, clusters = fit.sizes, fit.clusters
        free, noise = len(clusters) - len(sizes) + 1, np.add.outer(1 / sizes, 1 / sizes)
        found = {"data": np.array(min(free, 600))}
        found["rest"] = np.clip(len(clusters) - np.add.outer(sizes, sizes), 0, 600) + 20

        is_smaller = sizes[:, None] <= sizes

        def of_each(name: str, values: np.ndarray) -> None:
            found[f"smaller {name}"] = np.where(is_smaller, values[:, None], values)
            found[f"larger {name}"] = np.where(is_smaller, values, values[:, None])

        of_each("size", np.minimum(sizes, LARGE))
        squares = means(self.squares, clusters).T
        for (name, view), square in zip(self.views.items(), squares, strict=True):
            centres = means(view, clusters)
            scatter = np.maximum(square - np.vecdot(centres, centres), 0) * sizes
            typical = (scatter.sum() + view.shape[1] / 2) / free
            found[f"{name} gap"] = np.maximum(distances(centres, centres) - typical * noise, 0) + 2
            of_each(f"{name} spread", (scatter + typical) / sizes + 0.1)
            if name == "floor":
                shape = (centres + self.origin)[:, 2:]
                shape /= np.linalg.norm(shape, axis=1, keepdims=True) + 1e-9
                found["unshared shape"] = 1.02 - shape @ shape.T

        # A noisy voice or room can raise a phone's floor, but nothing can lower it.
        floors = means(self.levels[:, 0], clusters)
        rise = np.maximum(floors[:, None] - floors, 0).mean(axis=2) + 0.3
        found["floor rise"] = np.where(is_smaller, rise, rise.T)
        found["floor fall"] = np.where(is_smaller, rise.T, rise)
        found["floor crossing"] = np.minimum(rise, rise.T) - 0.25
        of_each("range", np.maximum((means(self.levels[:, 1], clusters) - floors).mean(axis=1), 1))

        gaps = distances(fit.centres, fit.centres)
        typical = (np.vdot(fit.residuals, fit.residuals) + 100) / free
        found["gap"], found["true gap"] = gaps + 1, np.maximum(gaps - typical * noise, 0) + 3
        usual = np.median(found["true gap"], axis=1)
        found["relative gap"] = 2 * found["true gap"] / np.add.outer(usual, usual)
        likely = fit.centres @ (PHONE_SHAPES @ fit.whitener).T
        found["phone likeness"] = (distances(likely, likely) + 1) / (gaps + 1)
        reach = fit.residuals @ fit.centres.T
        reach -= np.take_along_axis(reach, clusters[:, None], axis=1)
        along = means(reach**2, clusters) * sizes[:, None] / (gaps + 1e-6)
        found["spread along gap"] = (along + along.T + 2) / np.add.outer(sizes, sizes)
        return {name: np.log(values) for name, values in found.items()}
