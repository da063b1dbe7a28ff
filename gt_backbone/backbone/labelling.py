"""What the C3 filter's result and the mixture's share."""

from dataclasses import dataclass

import numpy as np
from graph_tool import GraphView

from gt_backbone.graphs.network import Network
from gt_backbone.graphs.result import Result, VertexMap


@dataclass(frozen=True, eq=False, repr=False)
class Labelling(Result):
    """Signal and noise on one side of a two-mode network or both: ``test`` is "A", "B" or "both"."""

    test: str

    signal = VertexMap()
    noise = VertexMap()

    @property
    def on_tested_side(self) -> np.ndarray:
        """A bool for each visible vertex."""
        return side_mask(self.network.side, self.test)

    @property
    def is_tested(self) -> np.ndarray:
        """A bool for each visible vertex: on a tested side, and of degree 2 or more."""
        return self.on_tested_side & (self.network.degree > 1)

    def view(self) -> GraphView:
        """The graph without the noise, and without the tested sides' vertices below degree 2."""
        return self.network.view(~self.on_tested_side | (self.is_tested & ~self.values["noise"]))


def side_mask(side: np.ndarray | None, test: str) -> np.ndarray:
    assert side is not None
    return np.ones_like(side) if test == "both" else side == (test == "B")


def tested_sides(network: Network, test: str) -> str:
    """The value of ``test`` as "A", "B" or "both"."""
    return "both" if str(test).lower() == "both" else "AB"[network.require_side(test, "test")]


def for_all_vertices(statistics: dict[str, np.ndarray], tested: np.ndarray, n: int) -> dict[str, np.ndarray]:
    """With NaN for the vertices that were not tested."""
    values = {name: np.full(n, np.nan) for name in statistics}
    for name, statistic in statistics.items():
        values[name][tested] = statistic
    return values
