"""Names beside points. They are placed whenever the figure is drawn, so they stay apart at any size and layout."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Annotation, Text

from gt_backbone.graphs.identity import locate
from gt_backbone.graphs.names import as_names
from gt_backbone.graphs.network import Network
from gt_backbone.plot.canvas import LITERAL, shortened, text_size
from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.limits import MAX_NAMES

_USUAL_COUNT = 10
# The places to try: rings at these distances in points, and directions on each.
_RINGS, _TURNS = np.r_[3, 6, np.geomspace(10, 400, 24)], np.exp(2j * np.pi * np.arange(24) / 24)
_DISTANCES, _DIRECTIONS = np.repeat(_RINGS, len(_TURNS)), np.tile(np.c_[_TURNS.real, _TURNS.imag], (len(_RINGS), 1))
_MOST_OBSTACLES = 2000


def chosen(network: Network, annotate: Any, by: str | None, side: str | None, ranked: np.ndarray) -> dict[int, str]:
    """A text for each row to name: the first of ``ranked`` if ``annotate`` is a number, or else its vertices."""
    if annotate is None or isinstance(annotate, bool):
        rows = ranked[: _USUAL_COUNT * bool(annotate)]
    elif isinstance(annotate, numbers.Number):
        rows = ranked[: require_count("annotate", annotate, 0)]
    else:
        rows = locate(network, list(annotate) if isinstance(annotate, Mapping) else annotate, by, side).ravel()
    if len(rows) > MAX_NAMES:
        raise ValueError(f"a figure has room for at most {MAX_NAMES} names, not {len(rows):,}")
    if isinstance(annotate, Mapping):
        return dict(zip(rows.tolist(), map(str, annotate.values()), strict=True))
    return dict(zip(rows.tolist(), map(shortened, shown_names(network, rows)), strict=True))


def shown_names(network: Network, rows: np.ndarray) -> pd.Index:
    """graph-tool's own networks have labels, and no names."""
    has_labels = len(rows) and not network.is_named and "label" in network.graph.vp
    return as_names((network.read("label", "vp.label") if has_labels else network.names)[rows])


def name_points(ax: Axes, named: dict[int, str], points: np.ndarray, shown: np.ndarray) -> None:
    """Name some of the ``points``, covering few of those that are ``shown``. Earlier names choose their place first."""
    style = {"fontsize": 0.8 * text_size(ax), "ha": "center", "va": "center", "zorder": 6, **LITERAL}
    leader = {"arrowstyle": "-", "color": "#444444", "linewidth": 0.5, "shrinkA": 0, "shrinkB": 1}
    labels = []
    for row, name in named.items():
        label = ax.annotate(name, points[row], (0, 0), textcoords="offset points", arrowprops=dict(leader), **style)
        label.set(
            in_layout=False, bbox={"boxstyle": "round,pad=0.05", "facecolor": "white", "alpha": 0.7, "linewidth": 0}
        )
        labels.append(label)
    if labels:
        ax.add_artist(_Placer(ax, labels, points[shown][:: 1 + len(shown) // _MOST_OBSTACLES]))


def _overlap(centres: np.ndarray, half: np.ndarray, others: np.ndarray, halves: np.ndarray | float) -> np.ndarray:
    """For a box at each of ``centres``, the area that it shares with the other boxes."""
    return np.maximum(half + halves - np.abs(centres[:, None] - others), 0).prod(axis=2).sum(axis=1)


class _Placer(Artist):
    """Draws nothing. Its turn comes before the labels', and it moves each to the nearest free place."""

    zorder = 5

    def __init__(self, ax: Axes, labels: list[Annotation], obstacles: np.ndarray) -> None:
        super().__init__()
        self._ax, self._labels, self._obstacles = ax, labels, obstacles
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        point, frame, to_page = renderer.points_to_pixels(1), self._ax.bbox, self._ax.transData.transform
        anchors, obstacles = to_page([label.xy for label in self._labels]), to_page(self._obstacles)
        centres, halves = list(anchors), [np.full(2, point)] * len(anchors)
        for label, anchor in zip(self._labels, anchors, strict=True):
            half = np.divide(Text.get_window_extent(label, renderer).size, 2) + 0.6 * point
            # A box touches its ring with the side or corner that faces the point.
            facing = np.clip(2 * _DIRECTIONS, -1, 1)
            places = anchor + point * _DISTANCES[:, None] * _DIRECTIONS + facing * half
            outside = np.maximum(np.maximum(frame.min - places, places - frame.max) + half, 0).sum(axis=1)
            clash = _overlap(places, half, np.array(centres), np.array(halves)) + outside * point * 100
            free = np.flatnonzero(clash == clash.min())[:120]
            covered = (np.abs(places[free, None] - obstacles) < half).all(axis=2).sum(axis=1)
            best = free[np.argmin(_DISTANCES[free] + 4 * np.sqrt(covered))]
            label.xyann = tuple((places[best] - anchor) / point)
            centres.append(places[best])
            halves.append(half)
