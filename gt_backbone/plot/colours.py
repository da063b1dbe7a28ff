"""The colours of a map's vertices, and their key."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from graph_tool import VertexPropertyMap
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize, to_rgba_array

from gt_backbone.graphs.align import align_labels
from gt_backbone.graphs.names import as_names
from gt_backbone.graphs.network import Network
from gt_backbone.plot import canvas

_MISSING, _OTHER = "#c4c4c4", "#707070"
# tab20, strong shades first, without its greys.
_PALETTE = colormaps["tab20"]([shade + hue for shade in (0, 1) for hue in range(0, 20, 2) if hue != 14])


class Colours(NamedTuple):
    rgba: np.ndarray
    legend: tuple[tuple[Any, str], ...] = ()  # a colour and its name
    scale: Any = None  # a ScalarMappable, for numbers
    labels: np.ndarray | None = None  # what the colours stand for


def _by_category(labels: np.ndarray) -> Colours:
    """The commonest labels get a colour each."""
    codes, distinct = pd.factorize(labels, sort=True)
    common = np.sort(np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[: len(_PALETTE)])
    colours = to_rgba_array([_OTHER] * len(distinct) + [_MISSING])
    colours[common] = _PALETTE[: len(common)]
    named = list(zip(colours[common], as_names(distinct[common]), strict=True))
    named += [(_OTHER, f"{len(distinct) - len(common):,} others")] * (len(distinct) > len(common))
    named += [(_MISSING, "no value")] * bool((codes < 0).any())
    return Colours(colours[codes], tuple(named), labels=labels)


def draw_key(ax: Axes, colours: Colours, color: Any, others: Sequence[canvas.Entry] = ()) -> None:
    if colours.scale is not None:
        bar = ax.figure.colorbar(colours.scale, ax=ax, shrink=0.6)
        bar.set_label(color if isinstance(color, str) else "", fontsize=canvas.text_size(ax), **canvas.LITERAL)
        bar.ax.tick_params(labelsize=0.85 * canvas.text_size(ax))
    if entries := [*((canvas.dot(colour), name) for colour, name in colours.legend), *others]:
        canvas.legend_outside(ax, entries, may_stand_right=colours.scale is None)


def vertex_colours(network: Network, color: Any, categorical: bool | None, side: str | None) -> Colours:
    if color is None and network.side is None:
        return Colours(to_rgba_array([canvas.BLUE]).repeat(network.n, axis=0))
    if color is None:
        assert network.side is not None
        pair = to_rgba_array([canvas.BLUE, canvas.ORANGE])
        return Colours(pair[network.side.astype(int)], tuple((pair[b], network.describe_side(b > 0)) for b in (0, 1)))
    if isinstance(color, str | VertexPropertyMap):
        color = network.read(color, "color")
    if isinstance(color, np.ndarray) and color.ndim == 2:
        rgb = network.read(color, "color")
        if rgb.shape[1] not in (3, 4) or not ((rgb >= 0) & (rgb <= 1)).all():
            raise ValueError("color: vectors must be RGB or RGBA, with components from 0 to 1")
        return Colours(to_rgba_array(rgb))
    labels = align_labels(network, color, side)
    kind = pd.api.types.infer_dtype(labels)
    is_numeric = kind in ("integer", "floating", "mixed-integer-float")
    if categorical is None:
        distinct = pd.unique(labels[pd.notna(labels)])
        categorical = not is_numeric or (
            len(distinct) <= len(_PALETTE) and all(float(one).is_integer() for one in distinct)
        )
    if categorical:
        return _by_category(labels)
    if not is_numeric:
        raise ValueError("color must hold numbers if categorical is False")
    numbers = np.ma.masked_invalid(labels.astype(float))
    known = numbers.compressed()
    is_skewed = len(known) and known.min() > 0 and known.max() > 10 * np.median(known)  # as degrees are
    scale = ScalarMappable(LogNorm() if is_skewed else Normalize(), colormaps["viridis"].with_extremes(bad=_MISSING))
    return Colours(scale.to_rgba(numbers), scale=scale, labels=labels)
