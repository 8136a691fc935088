"""The hierarchy of voices: at a glance, and with every leaf named."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from matplotlib.collections import LineCollection
from scipy.cluster.hierarchy import leaves_list

from earmark.report.colours import GREY, colour
from earmark.report.figures import figure, plain

MOST_LABELS = 60  # names that fit under the picture
NUMBER_SHARE = 1 / 40  # of the picture's width, that a group's number takes


@dataclass(frozen=True)
class Dendrogram:
    order: np.ndarray  # the leaves, from the first place to the last
    groups: np.ndarray  # of the leaves, in that order
    forks: np.ndarray  # (mergers, 4 corners, place from 1 and height)
    owners: list[int]  # the group of all under each merger, or -1
    cut: float | None  # the height at which as many branches remain as there are groups

    @classmethod
    def of(cls, tree: np.ndarray, groups: np.ndarray) -> Self:
        """`tree` is SciPy's linkage matrix."""
        order, children = leaves_list(tree), tree[:, :2].astype(int)
        places, owners = (order.argsort() + 1.0).tolist(), groups.tolist()
        for left, right in children.tolist():
            places.append((places[left] + places[right]) / 2)
            owners.append(owners[left] if owners[left] == owners[right] else -1)
        feet = np.append(np.zeros(len(groups)), tree[:, 2])[children]
        heights = np.column_stack([feet[:, 0], tree[:, 2], tree[:, 2], feet[:, 1]])
        forks = np.dstack([np.array(places)[children].repeat(2, axis=1), heights])
        cuts = int(groups.max())
        cut = float(tree[-cuts - 1 :][:2, 2].mean()) if 0 < cuts < len(tree) else None
        return cls(order, groups[order], forks, owners[len(groups) :], cut)

    def paths(self) -> dict[str, str]:
        """SVG paths by colour: the root at 0 across and the leaves at 100, a unit down for each."""
        across = 100 - 99 * self.forks[..., 1] / (self.forks[..., 1].max() or 1)
        paths: dict[str, list[str]] = defaultdict(list)
        for owner, xs, ys in zip(self.owners, across, self.forks[..., 0] - 0.5, strict=True):
            paths[colour(owner)].append(
                f"M{xs[0]:.1f} {ys[0]:.1f}H{xs[1]:.1f}V{ys[2]:.1f}H{xs[3]:.1f}"
            )
        return {shade: "".join(parts) for shade, parts in paths.items()}

    def draw(self, path: Path, ids: Sequence[str]) -> None:
        """Groups are numbered under their leaves, largest first, for as long as there is room."""
        count, top = len(self.order), self.forks[..., 1].max() or 1
        with figure(path, 11, 4.2 + 1.3 * (count <= MOST_LABELS)) as axes:
            shades = list(map(colour, self.owners))
            axes.add_collection(LineCollection(list(self.forks), colors=shades, linewidths=0.9))
            lines: list[list[float]] = [[], [], []]
            for group in np.unique(self.groups).tolist():
                places = np.flatnonzero(self.groups == group) + 1
                middle, room = places[len(places) // 2], NUMBER_SHARE * count
                axes.broken_barh(
                    _runs(places), (-0.03 * top, 0.025 * top), color=colour(group), lw=0
                )
                for line, taken in enumerate(lines):
                    if all(abs(middle - other) >= room for other in taken):
                        taken.append(middle)
                        style = {"color": colour(group), "weight": "bold", "ha": "center"}
                        axes.text(middle, -(0.09 + 0.055 * line) * top, group + 1, **style)
                        break
            if self.cut is not None:
                axes.axhline(self.cut, color=GREY, linestyle="--", linewidth=1)
            if count <= MOST_LABELS:
                names = [plain(ids[leaf]) for leaf in self.order]
                axes.set_xticks(range(1, count + 1), names, rotation=90, fontsize=8)
            else:
                axes.set_xlabel("Place")
            axes.set(xlim=(0, count + 1), ylim=(0, top), ylabel="Distance")
            axes.set_yticks([tick for tick in axes.get_yticks() if tick >= 0])
            axes.set_ylim(-(0.06 + 0.055 * sum(map(bool, lines))) * top, 1.03 * top)


def _runs(places: np.ndarray) -> list[tuple[float, int]]:
    """The left edge and the length of each run of neighbouring places."""
    runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
    return [(run[0] - 0.5, len(run)) for run in runs]
