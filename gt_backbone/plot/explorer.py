"""A map to explore in a browser."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from graph_tool import VertexPropertyMap
from matplotlib.colors import LogNorm, to_hex, to_rgba
from matplotlib.ticker import AutoLocator, LogLocator

from gt_backbone.embedding.result import Embedding
from gt_backbone.evaluate.inputs import require_result
from gt_backbone.graphs.align import align_labels
from gt_backbone.graphs.names import as_names
from gt_backbone.plot import canvas
from gt_backbone.plot.colours import Colours, vertex_colours
from gt_backbone.plot.links import some_links
from gt_backbone.plot.names import shown_names
from gt_backbone.plot.projections import page_of, point_areas
from gt_backbone.plot.webpage import MapFigure, as_text

_MOST_WITHOUT_WEBGL = 5000  # vertices. Not every browser has it, and one that has allows only a few such figures
_MOST_LINKS = 20_000
_PIXELS_PER_POINT = 1.7


def _own_map(embedding: Embedding, given: Any) -> Any:
    """A name can also be that of one of the result's maps."""
    is_own = isinstance(given, str) and given in embedding.values and given not in embedding.graph.vp
    return embedding.values[given] if is_own else given


def _titled(hover: Any) -> dict[Any, Any]:
    if hover is None:
        return {}
    if isinstance(hover, pd.DataFrame):
        return dict(hover.items())
    if isinstance(hover, Mapping):
        return dict(hover)
    if isinstance(hover, str | VertexPropertyMap | pd.Series | np.ndarray):
        hover = [hover]
    return {_title(one, f"value {index + 1}"): one for index, one in enumerate(hover)}


def _title(values: Any, otherwise: str) -> str:
    return values if isinstance(values, str) else str(getattr(values, "name", None) or otherwise)


def _captions(names: pd.Index, columns: dict[Any, np.ndarray]) -> np.ndarray:
    """Each vertex's name, and a line for each value that it has."""
    captions = np.array([as_text(name) for name in names], dtype=object)
    for title, values in columns.items():
        codes, distinct = pd.factorize(values)
        texts = [f"{one:.4g}" if isinstance(one, float) and not one.is_integer() else one for one in distinct]
        lines = [f"<br>{as_text(title)}: {as_text(text)}" for text in as_names(np.array(texts, dtype=object))]
        captions += np.array([*lines, ""], dtype=object)[codes]
    return captions


def _lines(paths: Any, colour: str, width: float) -> dict[str, Any]:
    x, y = np.concatenate([np.pad(path, ((0, 1), (0, 0)), constant_values=np.nan) for path in paths]).T.astype("f4")
    line = {"color": colour, "width": width}
    return {"x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False}


def _groups(colours: Colours, title: str) -> list[tuple[np.ndarray, str | None, dict[str, Any]]]:
    """For each trace: its vertices, its name in the legend and how its marks are coloured."""
    rgba, scale = colours.rgba, colours.scale
    if colours.legend:
        return [
            ((rgba == to_rgba(colour)).all(axis=1), as_text(canvas.shortened(name)), {"color": to_hex(colour)})
            for colour, name in colours.legend
        ]
    if scale is None or colours.labels is None:
        distinct, codes = np.unique(rgba, axis=0, return_inverse=True)
        texts = np.array([to_hex(colour) for colour in distinct])
        return [(np.ones(len(rgba), bool), None, {"color": texts[0] if len(texts) == 1 else texts[codes.ravel()]})]
    numbers = np.ma.masked_invalid(colours.labels.astype(float))
    is_known, low, high = ~np.ma.getmaskarray(numbers), scale.norm.vmin, scale.norm.vmax
    locator = LogLocator() if isinstance(scale.norm, LogNorm) else AutoLocator()
    ticks = [tick for tick in locator.tick_values(low, high) if low <= tick <= high]
    bar = {
        "tickvals": np.array(scale.norm(ticks)),
        "ticktext": [f"{one:.6g}" for one in ticks],
        "title": as_text(title),
    }
    bar["len"] = 0.7  # below the legend
    shades = {"color": scale.norm(numbers).filled(0).astype("f4"), "cmin": 0, "cmax": 1, "colorscale": "Viridis"}
    return [(~is_known, None, {"color": to_hex(scale.cmap.get_bad())}), (is_known, None, shades | {"colorbar": bar})]


def interactive(
    embedding: Embedding,
    *,
    color: Any = None,
    hover: Any = None,
    edges: bool = False,
    categorical: bool | None = None,
    side: str | None = None,
) -> MapFigure:
    """The picture of `embedding`, with zoom, names on hover, a legend that hides classes, and a box to find a name.

    Parameters
    ----------
    embedding : Embedding
    color, categorical, side
        As in `embedding`.
    hover : str, VertexPropertyMap, Series, a list of these, DataFrame or dict, optional
        What to show beside the name, the degree and the colour's value. A name is that of a vertex map of the graph,
        or of the result, such as "uncertainty". A dict gives each map its title.
    edges : bool
        Draw the links, a random 20,000 if there are more.

    Returns
    -------
    plotly.graph_objects.Figure
        It shows in a notebook, and ``write_html(path)`` writes one file that works offline.

    Examples
    --------
    >>> figure = gb.plot.interactive(gb.embed(gb.datasets.southern_women(), rng=1), hover="spread")
    >>> figure.write_html(getfixture("tmp_path") / "map.html")
    """
    require_result(embedding, Embedding)
    network, kappa, title = embedding.network, embedding.values["kappa"], _title(color, "colour")
    colours = vertex_colours(network, _own_map(embedding, color), categorical, side)
    columns = {"degree": network.degree} | ({} if colours.labels is None else {title: colours.labels})
    columns |= {name: align_labels(network, _own_map(embedding, one), side) for name, one in _titled(hover).items()}
    captions = _captions(shown_names(network, np.arange(network.n)), columns)

    page = page_of(embedding.values["pos"], embedding.values["radius"])
    kind = {"type": "scattergl" if network.n > _MOST_WITHOUT_WEBGL else "scatter"}
    traces = [_lines(page.guides, "#e4e4e4", 1), _lines(page.outlines, canvas.GREY, 1)]
    if edges:
        links = some_links(network.edges, _MOST_LINKS)
        ink = f"rgba(90,90,90,{np.clip(8 / np.sqrt(len(links)), 0.08, 0.5):.2f})"
        name = "links" if len(links) == len(network.edges) else f"{len(links):,} of {len(network.edges):,} links"
        traces.append(_lines(page.paths(links, n_points=13), ink, 0.7) | {"name": name, "showlegend": True})
    order = np.argsort(kappa, kind="stable")  # hubs on top
    sizes = np.maximum(_PIXELS_PER_POINT * np.sqrt(point_areas(kappa)), 2.5).astype("f4")
    for members, label, paint in _groups(colours, title):
        rows = order[members[order]]
        marker = {key: value[rows] if isinstance(value, np.ndarray) else value for key, value in paint.items()}
        marker |= {"size": sizes[rows], "opacity": 1, "line": {"width": 0}}
        x, y = page.points[rows].T.astype("f4")
        trace = {"x": x, "y": y, "mode": "markers", "marker": marker, "name": label, "showlegend": label is not None}
        traces.append(trace | {"hovertext": captions[rows], "hoverinfo": "text"})
    rim = 1.02 * np.concatenate(page.outlines)
    across, up = ({"visible": False, "range": [one.min(), one.max()]} for one in rim.T)
    layout = {"xaxis": across, "yaxis": up | {"scaleanchor": "x"}, "template": "none", "dragmode": "pan"}
    layout |= {"legend": {"itemsizing": "constant"}, "margin": {"l": 10, "r": 10, "t": 45, "b": 10}}
    return MapFigure([kind | trace for trace in traces], layout)
