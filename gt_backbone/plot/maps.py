"""The picture of an embedding."""

from typing import Any

import numpy as np
import pandas as pd
from graph_tool import VertexPropertyMap
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm, Normalize, to_rgba_array

from gt_backbone.embedding.result import Embedding
from gt_backbone.evaluate.inputs import require_result
from gt_backbone.graphs.align import align_labels
from gt_backbone.graphs.identity import locate_sources
from gt_backbone.graphs.names import as_names
from gt_backbone.graphs.network import Network
from gt_backbone.plot import canvas
from gt_backbone.plot.links import draw_links
from gt_backbone.plot.names import chosen, name_points
from gt_backbone.plot.projections import Atlas, Disc, Globe
from gt_backbone.runtime.checks import require_choice

_MOST_CIRCLES = 150
_MISSING, _OTHER = "#c4c4c4", "#707070"
# tab20, strong shades first, without its greys.
_PALETTE = colormaps["tab20"]([shade + hue for shade in (0, 1) for hue in range(0, 20, 2) if hue != 14])


def _by_category(labels: np.ndarray) -> tuple[np.ndarray, list[canvas.Entry]]:
    """The commonest labels get a colour each."""
    codes, distinct = pd.factorize(labels, sort=True)
    common = np.sort(np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[: len(_PALETTE)])
    colours = to_rgba_array([_OTHER] * len(distinct) + [_MISSING])
    colours[common] = _PALETTE[: len(common)]
    named = list(zip(colours[common], as_names(distinct[common]), strict=True))
    named += [(_OTHER, f"{len(distinct) - len(common):,} others")] * (len(distinct) > len(common))
    named += [(_MISSING, "no value")] * bool((codes < 0).any())
    return colours[codes], [(canvas.dot(colour), name) for colour, name in named]


def _colours(network: Network, color: Any, categorical: bool | None, side: str | None) -> tuple[np.ndarray, Any]:
    """RGBA for each vertex, and its key: a legend's entries, a colour bar's scale, or None."""
    if color is None and network.side is None:
        return to_rgba_array([canvas.BLUE]).repeat(network.n, axis=0), None
    if color is None:
        assert network.side is not None
        pair = to_rgba_array([canvas.BLUE, canvas.ORANGE])
        return pair[network.side.astype(int)], [(canvas.dot(pair[b]), network.describe_side(b > 0)) for b in (0, 1)]
    if isinstance(color, str | VertexPropertyMap):
        color = network.read(color, "color")
    if isinstance(color, np.ndarray) and color.ndim == 2:
        rgb = network.read(color, "color")
        if rgb.shape[1] not in (3, 4) or not ((rgb >= 0) & (rgb <= 1)).all():
            raise ValueError("color: vectors must be RGB or RGBA, with components from 0 to 1")
        return to_rgba_array(rgb), None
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
    return scale.to_rgba(numbers), scale


def _draw_uncertainty(ax: Axes, page: Disc | Atlas, result: Embedding, named: list[int], colours: np.ndarray) -> None:
    angles, rows = result.values["uncertainty"], np.array(named) if named else np.flatnonzero(result.network.degree)
    if not angles.any():
        raise ValueError("this map has no uncertainty: only one that embed has fitted does")
    if len(rows) > _MOST_CIRCLES:
        canvas.footnote(ax, f"uncertainty of {_MOST_CIRCLES} vertices, at random")
        rows = np.random.default_rng(0).choice(rows, _MOST_CIRCLES, replace=False)
    style = {
        "colors": "black" if named else 0.8 * colours[rows, :3],
        "linewidths": 0.8 * canvas.scale(ax),
        "alpha": 0.9 if named else 0.45,
    }
    ax.add_collection(LineCollection(list(page.surroundings(rows, angles[rows])), zorder=3, **style), autolim=False)


def embedding(
    result: Embedding,
    *,
    color: Any = None,
    categorical: bool | None = None,
    side: str | None = None,
    edges: bool = False,
    annotate: Any = None,
    by: str | None = None,
    uncertainty: bool = False,
    projection: str = "map",
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The map: the hyperbolic disc if ``dim`` is 1, otherwise the sphere. Points grow with kappa.

    Above 2 dimensions the sphere is that of the three principal components.

    Parameters
    ----------
    result : Embedding
    color : VertexPropertyMap, str, Series, dict or array_like, optional
        Labels, numbers or RGB(A) vectors. Vertices without a value are grey. By default, the sides if two-mode.
    categorical : bool, optional
        Whether ``color`` gets a legend of its 18 commonest values, or a colour bar. By default text, bools and up to
        18 distinct whole numbers get a legend.
    side : str, optional
        In a two-mode network, the side that ``color`` and ``annotate`` are for, if they could be either side's.
    edges : bool
        Draw the links, a random 100,000 if there are more. Those that the map does not expect are fainter.
    annotate : int, vertices or dict, optional
        Name these vertices, or so many of those with the most links. A dict gives each its text.
    by : {"name", "index"}, optional
        What integers among the vertices mean.
    uncertainty : bool
        Circle the named vertices at their `Embedding.uncertainty`; in the disc, draw an arc. With no names, all
        vertices or a random 150.
    projection : {"map", "globe"}
        An equal-area map, as `Embedding.layout` gives it, or the sphere's front and back.
    legend : bool
    ax : Axes, optional

    Examples
    --------
    >>> planted = gb.Embedding.from_coordinates(gb.generate_sd(200, rng=1))
    >>> ax = gb.plot.embedding(planted, color=planted.radius, edges=True, projection="globe")
    """
    require_result(result, Embedding)
    require_choice("projection", projection, ("map", "globe"))
    if result.dim == 1 and projection == "globe":
        raise ValueError("a globe needs dim of 2 or more: this map is a disc")
    network, pos, kappa = result.network, result.values["pos"], result.values["kappa"]
    colours, key = _colours(network, color, categorical, side)
    members = locate_sources(network, None, None, side)
    ranked = members[np.argsort(-network.degree[members], kind="stable")]
    named = chosen(network, annotate, by, side, ranked)
    page = Disc(pos, result.values["radius"]) if result.dim == 1 else {"map": Atlas, "globe": Globe}[projection](pos)
    has_key = legend and key is not None
    (panel,) = canvas.panels(ax, 1, (page.size[0] + 1.4 * has_key, page.size[1]))

    panel.add_collection(LineCollection(list(page.guides), colors="#e4e4e4", linewidths=0.5, zorder=0), autolim=False)
    for outline in page.outlines:
        panel.plot(*outline.T, color=canvas.GREY, linewidth=0.8, zorder=0)
    if edges:
        draw_links(panel, page, result, colours)
    if uncertainty:
        _draw_uncertainty(panel, page, result, list(named), colours)
    order = np.argsort(kappa, kind="stable")  # hubs on top
    areas = np.minimum(np.clip(18_000 / network.n, 0.5, 20) * (kappa / kappa.mean()) ** 0.7, 200)
    areas *= canvas.scale(panel) ** 1.5
    panel.scatter(
        *page.points[order].T,
        s=np.maximum(areas[order], 0.3),
        c=colours[order],
        edgecolors="white",
        linewidths=0.4 * canvas.scale(panel) * (areas[order] > 4),
        rasterized=network.n > canvas.RASTER_ABOVE,
        zorder=2,
    )
    name_points(panel, named, page.points, order)
    rim = 1.02 * np.concatenate(page.outlines)
    panel.set(xlim=(rim[:, 0].min(), rim[:, 0].max()), ylim=(rim[:, 1].min(), rim[:, 1].max()))
    panel.set_aspect("equal")
    panel.set_axis_off()
    if has_key and isinstance(key, ScalarMappable):
        bar = panel.figure.colorbar(key, ax=panel, shrink=0.6)
        bar.set_label(color if isinstance(color, str) else "", fontsize=canvas.text_size(panel), **canvas.LITERAL)
        bar.ax.tick_params(labelsize=0.85 * canvas.text_size(panel))
    elif has_key:
        canvas.legend_outside(panel, key, may_stand_right=True)
    return panel
