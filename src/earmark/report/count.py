"""The doubt about the number of phones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earmark.methods.channel.method import LIKELY
from earmark.report.tables import SURE, Row


@dataclass(frozen=True)
class CountDoubt:
    found: int
    chances: Sequence[Sequence[float]]  # pairs of a count and its chance, by count
    links: Sequence[Row]  # of links.csv, likeliest first
    unity: Sequence[float]  # for each cluster, the chance that it holds one phone only

    @property
    def chance(self) -> float:
        """Of the count that was found."""
        return sum(chance for count, chance in self.chances if count == self.found)

    @property
    def span(self) -> tuple[int, int]:
        """The fewest and the most phones, leaving out an unlikely tail on each side."""
        counts, chances = np.array(self.chances or [(self.found, 1)]).T
        low, high = counts[chances.cumsum().searchsorted([(1 - SURE) / 2, (1 + SURE) / 2])]
        return int(low), int(high)

    @property
    def likely_links(self) -> list[Row]:
        return [link for link in self.links if link["same_phone"] >= LIKELY]

    @property
    def likely_splits(self) -> list[tuple[int, float]]:
        """Clusters, from 1, with the chance that they hold several phones; likeliest first."""
        splits = [(cluster, 1 - float(one)) for cluster, one in enumerate(self.unity, 1)]
        return sorted((split for split in splits if split[1] >= LIKELY), key=lambda x: -x[1])

    @property
    def is_sure(self) -> bool:
        return self.chance >= SURE and not self.likely_links and not self.likely_splits
