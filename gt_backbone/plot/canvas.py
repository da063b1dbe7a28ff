"""What all figures share: axes, colours, and text that is shown as the user wrote it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import ScaledTranslation

BLUE, ORANGE, GREEN, PURPLE, GREY = "#0072b2", "#e69f00", "#009e73", "#8e44ad", "#999999"
# Text properties under which a name such as $x_1$ is not typeset.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

Entry = tuple[Artist, str]

# Above this many marks, vector formats get a bitmap of them.
RASTER_ABOVE = 5000
_FULL_INCHES, _SMALL_INCHES = 3.7, 2.9  # of a panel
_LONGEST_NAME = 40


def panels(ax: Any, count: int, size: tuple[float, float] = (5.6, 4.2), columns: int | None = None) -> np.ndarray:
    """A flat array of ``count`` Axes: the user's, or those of a new figure with panels of this size."""
    if ax is None:
        columns = columns or count
        rows = count // columns
        figsize = size[0] * columns, size[1] * rows
        return pyplot.subplots(rows, columns, figsize=figsize, layout="constrained", squeeze=False)[1].ravel()
    axes = np.asarray(ax, dtype=object).ravel()
    if len(axes) != count or not all(isinstance(one, Axes) for one in axes):
        raise ValueError(f"this figure has {count} panel{'s' * (count > 1)}, so ax must be {count} matplotlib Axes")
    return axes


def dot(colour: Any) -> Line2D:
    """A legend's mark for points, which may themselves be too small or faint to show their colour."""
    return Line2D([], [], marker="o", linestyle="", color=colour, markersize=6)


def swatch(colour: Any) -> Patch:
    """A legend's mark that cannot be taken for a point."""
    return Patch(color=colour, linewidth=0)


def _inches(ax: Axes) -> np.ndarray:
    return np.divide(ax.get_position(original=True).transformed(ax.figure.transSubfigure).size, ax.figure.dpi)


def scale(ax: Axes) -> float:
    """For marks and lines: 1 in a figure of our own, and less in a small panel."""
    return float(np.clip(np.sqrt(_inches(ax).prod()) / _FULL_INCHES, 0.3, 1))


def is_small(ax: Axes) -> bool:
    return bool(_inches(ax)[0] < _SMALL_INCHES)


def text_size(ax: Axes) -> float:
    return min(rcParams["font.size"], 7.5) if is_small(ax) else rcParams["font.size"]


def shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "\N{HORIZONTAL ELLIPSIS}"


def fit_text(ax: Axes) -> None:
    """Smaller type in a small panel."""
    if is_small(ax):
        ax.tick_params(which="both", labelsize=0.85 * text_size(ax), pad=1.5)
        for text in (ax.title, ax.xaxis.label, ax.yaxis.label):
            text.set_fontsize(text_size(ax))
        ax.xaxis.labelpad = ax.yaxis.labelpad = 1.5
        _give_room(ax, left=min(0.25, 0.2 / _inches(ax)[0]))


def footnote(ax: Axes, note: str) -> None:
    """Below the axes, and below earlier ones."""
    above = "\n" * sum(text.get_gid() == "footnote" for text in ax.texts)
    options: dict[str, Any] = {"fontsize": 0.7 * text_size(ax), "color": "dimgrey", "va": "top", "gid": "footnote"}
    ax.text(0, 0, above + note, transform=ax.transAxes, **options)


def legend(ax: Axes, entries: Sequence[Entry], **options: Any) -> Legend:
    """Texts are set afterwards, because matplotlib drops a label that starts with an underscore."""
    options = {"fontsize": 0.83 * text_size(ax), "framealpha": 0.85, "edgecolor": "none", "loc": "best", **options}
    box = ax.legend([handle for handle, _ in entries], ["-"] * len(entries), **options)
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set(text=shortened(label), **LITERAL)
    return box


def legend_outside(ax: Axes, entries: Sequence[Entry], *, may_stand_right: bool = False, rows: int = 1) -> None:
    """A legend that covers nothing, in at least so many ``rows``, and takes its room from the panel."""
    tight = {"frameon": False, "borderpad": 0.1, "borderaxespad": 0.2, "handletextpad": 0.4, "columnspacing": 1}
    tight |= {"labelspacing": 0.3, "handlelength": 1.4}
    dpi, room = ax.figure.dpi, _inches(ax)

    def inches(box: Legend) -> np.ndarray:
        return np.divide(box.get_window_extent().size, dpi)

    if may_stand_right:
        size = inches(legend(ax, entries, loc="center left", bbox_to_anchor=(1, 0.5), **tight))
        if size[0] < 0.35 * room[0] and size[1] < room[1]:
            ax.set_anchor("E")  # or a layout engine would count on room that the fixed aspect leaves
            _give_room(ax, right=(size[0] + 0.05) / room[0])
            return
    notes = sum(text.get_gid() == "footnote" for text in ax.texts)
    gap = (3.3 * ax.axison + notes) * text_size(ax) / 72
    below = ax.transAxes + ScaledTranslation(0, -gap, ax.figure.dpi_scale_trans)
    for columns in range(min(6, -(-len(entries) // rows)), 0, -1):
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below, "ncols": columns}
        size = inches(legend(ax, entries, **place, **tight))
        if size[0] <= room[0] + 0.3 * ax.axison:
            break
    if not ax.axison:
        ax.set_anchor("S")
    _give_room(ax, below=min(0.6, (size[1] + 0.05 + gap * ax.axison / 2) / room[1]))


def _give_room(ax: Axes, left: float = 0, right: float = 0, below: float = 0) -> None:
    """Shrink the axes by these shares, unless a layout engine will."""
    if ax.figure.get_layout_engine() is None or isinstance(ax.figure.get_layout_engine(), PlaceHolderLayoutEngine):
        x, y, width, height = ax.get_position(original=True).bounds
        is_in_layout = ax.get_in_layout()
        ax.set_position((x + left * width, y + below * height, (1 - left - right) * width, (1 - below) * height))
        ax.set_in_layout(is_in_layout)


def point_style(ax: Axes, n: int) -> dict[str, Any]:
    """Options of ``scatter`` that keep ``n`` points readable."""
    size, alpha = np.clip(600 / np.sqrt(n + 1), 2, 26), np.clip(40 / np.sqrt(n + 1), 0.3, 0.8)
    return {"s": size * scale(ax), "alpha": alpha, "linewidths": 0, "rasterized": n > RASTER_ABOVE}


def degree_axis(ax: Axes, degrees: Any) -> None:
    """A logarithmic axis with plain numbers."""
    if len(degrees) == 0:
        ax.set_xlim(1, 10)
    span = np.max(degrees) / np.min(degrees) if len(degrees) else 10
    ax.set_xscale("log")
    ax.set_xlabel("degree")
    span **= 1.7 if is_small(ax) else 1
    ax.xaxis.set_major_locator(LogLocator(subs=range(1, 10) if span < 8 else (1, 2, 5) if span < 500 else (1,)))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
