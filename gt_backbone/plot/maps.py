"""The picture of an embedding."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from gt_backbone.embedding.result import NO_UNCERTAINTY, Embedding
from gt_backbone.evaluate.inputs import require_result
from gt_backbone.graphs.identity import locate_sources
from gt_backbone.plot import canvas
from gt_backbone.plot.colours import draw_key, vertex_colours
from gt_backbone.plot.links import draw_links
from gt_backbone.plot.names import chosen, name_points
from gt_backbone.plot.projections import Atlas, Disc, Globe, page_of, point_areas
from gt_backbone.runtime.checks import require_choice

_MOST_CIRCLES = 150


def _draw_uncertainty(ax: Axes, page: Disc | Atlas, result: Embedding, named: list[int], colours: np.ndarray) -> None:
    if not np.any(angles := result.values.get("uncertainty", np.zeros(1))):
        raise ValueError(NO_UNCERTAINTY)
    rows = np.array(named) if named else np.flatnonzero(result.network.degree)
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
        vertices or a random 150. The map must have been fitted with ``n_maps=``.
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
    key = vertex_colours(network, color, categorical, side)
    colours = key.rgba
    members = locate_sources(network, None, None, side)
    ranked = members[np.argsort(-network.degree[members], kind="stable")]
    named = chosen(network, annotate, by, side, ranked)
    page = Globe(pos) if projection == "globe" else page_of(pos, result.values["radius"])
    has_key = legend and (bool(key.legend) or key.scale is not None)
    (panel,) = canvas.panels(ax, 1, (page.size[0] + 1.4 * has_key, page.size[1]))

    panel.add_collection(LineCollection(list(page.guides), colors="#e4e4e4", linewidths=0.5, zorder=0), autolim=False)
    for outline in page.outlines:
        panel.plot(*outline.T, color=canvas.GREY, linewidth=0.8, zorder=0)
    if edges:
        draw_links(panel, page, result, colours)
    if uncertainty:
        _draw_uncertainty(panel, page, result, list(named), colours)
    order = np.argsort(kappa, kind="stable")  # hubs on top
    areas = point_areas(kappa) * canvas.scale(panel) ** 1.5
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
    if legend:
        draw_key(panel, key, color)
    return panel
