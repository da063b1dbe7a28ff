"""The picture of the links that a test keeps."""

import warnings
from typing import Any

import numpy as np
from graph_tool import openmp_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from scipy.sparse.csgraph import connected_components

from gt_backbone.backbone.pairs.result import LinkBackbone
from gt_backbone.evaluate.inputs import require_result
from gt_backbone.graphs.arrays import adjacency_matrix, build_graph
from gt_backbone.graphs.network import Network
from gt_backbone.plot import canvas
from gt_backbone.plot.colours import draw_key, vertex_colours
from gt_backbone.plot.links import some_links
from gt_backbone.plot.names import chosen, name_points
from gt_backbone.runtime.checks import examples
from gt_backbone.runtime.seeds import graph_tool_seeded, user_stream_kept

_MOST_LINKS = 50_000  # of each sign


def _springs(links: np.ndarray, n: int) -> np.ndarray:
    """A connected network's places, in a square of side 1."""
    if n < 4:
        return 0.5 + 0.3 * np.c_[np.cos(turn := np.arange(n) * 2 * np.pi / n), np.sin(turn)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # about GTK, which is not needed here
        from graph_tool.draw import sfdp_layout

    g = build_graph(n, links)
    with user_stream_kept(), graph_tool_seeded(1), openmp_context(nthreads=1):
        points = sfdp_layout(g).get_2d_array([0, 1]).T
    return 0.5 + 0.9 * (points - (points.max(axis=0) + points.min(axis=0)) / 2) / np.ptp(points, axis=0).max()


def _places(links: np.ndarray, is_shown: np.ndarray) -> np.ndarray:
    """Each component in a square whose area is its size. The squares fill columns, the largest first."""
    component = connected_components(adjacency_matrix(links, len(is_shown)), directed=False)[1]
    size, points = np.bincount(component, is_shown), np.full((len(is_shown), 2), np.nan)
    height, x, y, width = max(np.sqrt(size.max()), np.sqrt(size.sum() / 1.3)), 0.0, 0.0, 0.0
    for index in np.argsort(-size, kind="stable")[: np.count_nonzero(size)]:
        members, side = np.flatnonzero(component == index), np.sqrt(size[index])
        if y + side > height:
            x, y, width = x + width, 0, 0
        inside = np.searchsorted(members, links[component[links[:, 0]] == index])
        points[members] = [x, -y - side] + side * _springs(inside, len(members))
        y, width = y + side, max(width, side)
    return points


def link_backbone(
    result: LinkBackbone,
    *,
    color: Any = None,
    categorical: bool | None = None,
    annotate: Any = None,
    by: str | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The kept links and their ends, laid out by springs. Links of negative sign are orange, and do not pull.

    Parameters
    ----------
    result : LinkBackbone
    color, categorical, annotate, by, legend, ax
        As in `embedding`. A map's name is looked up in ``result.to_graph()``.

    Examples
    --------
    >>> pairs = gb.projection_backbone(gb.datasets.southern_women(), test="A", correction=None, rng=1)
    >>> ax = gb.plot.link_backbone(pairs, annotate=5)
    """
    require_result(result, LinkBackbone)
    g = result.to_graph()
    network, edges = Network.of_vertices(g), g.get_edges([g.ep["sign"]]).reshape(-1, 3)
    degree = np.bincount(edges[:, :2].ravel(), minlength=network.n)
    shown, colours = np.flatnonzero(degree), vertex_colours(network, color, categorical, None)
    named = chosen(network, annotate, by, None, shown[np.argsort(-degree[shown], kind="stable")])
    if absent := examples(name for row, name in named.items() if not degree[row]):
        raise ValueError(f"annotate: {absent} has no kept link, and so no point")
    (panel,) = canvas.panels(ax, 1, (7.4, 5.4))
    points, entries = _places(edges[edges[:, 2] > 0, :2], degree > 0), []
    for sign, colour, name in ((-1, canvas.ORANGE, "fewer than expected"), (1, "#666666", "more than expected")):
        links = edges[edges[:, 2] == sign, :2]
        if len(drawn := some_links(links, _MOST_LINKS)) < len(links):
            canvas.footnote(panel, f"{len(drawn):,} of {len(links):,} links, at random")
        style = {"alpha": np.clip(12 / np.sqrt(len(drawn) + 1), 0.05, 0.7), "linewidths": 0.7 * canvas.scale(panel)}
        style["rasterized"] = len(drawn) > canvas.RASTER_ABOVE
        panel.add_collection(LineCollection(list(points[drawn]), colors=colour, zorder=1, **style))
        entries += [(Line2D([], [], color=colour), f"{name} ({len(links):,})")] * result.signed
    style = canvas.point_style(panel, len(shown)) | {"alpha": 1}
    panel.scatter(*points[shown].T, c=colours.rgba[shown], zorder=2, **style)
    name_points(panel, named, points, shown)
    canvas.footnote(panel, f"{len(edges):,} links kept, among {len(shown):,} of {network.n:,} vertices")
    panel.set_aspect("equal")
    panel.set_axis_off()
    if legend:
        draw_key(panel, colours, color, entries)
    return panel
