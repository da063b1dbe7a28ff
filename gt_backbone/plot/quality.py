"""Figures that judge an embedding."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from gt_backbone.embedding.dimension import Dimension
from gt_backbone.embedding.result import Embedding
from gt_backbone.evaluate.inputs import require_result
from gt_backbone.evaluate.model_check import Validation
from gt_backbone.plot import canvas
from gt_backbone.plot.canvas import BLUE, GREY, LITERAL, ORANGE


def _by_name(result: Any, kind: type) -> dict[str, Any]:
    """One result, or several to compare."""
    named = {str(name): one for name, one in result.items()} if isinstance(result, Mapping) else {"embedding": result}
    if not named:
        raise ValueError("there is nothing to draw: the dict is empty")
    for one in named.values():
        require_result(one, kind)
    return named


def history(result: Embedding | Mapping[str, Embedding], *, ax: Any = None) -> np.ndarray:
    """The log-likelihood and the drift from the start, step by step.

    Parameters
    ----------
    result : Embedding, or a dict of them by name
    ax : two Axes, optional

    Returns
    -------
    array of two Axes

    Examples
    --------
    >>> len(gb.plot.history(gb.embed(gb.generate_sd(200, rng=1), rng=1)))
    2
    """
    named = _by_name(result, Embedding)
    likelihood, drift = axes = canvas.panels(ax, 2, (4.6, 3.6))
    entries = []
    for name, one in named.items():
        steps = one.history.dropna()
        (line,) = likelihood.plot(steps.step, steps.log_likelihood, marker="o", markevery=[-1], markersize=4)
        drift.plot(steps.step, np.degrees(steps.drift), marker="o", markevery=[-1], markersize=4, c=line.get_color())
        entries.append((line, name))
    likelihood.set(xlabel="step", ylabel="log-likelihood")
    drift.set(xlabel="step", ylabel="mean angle from the start (degrees)")
    for panel in axes:
        canvas.fit_text(panel)
    if isinstance(result, Mapping):
        canvas.legend_outside(likelihood, entries)
    return axes


def validation(result: Validation, *, ax: Any = None) -> np.ndarray:
    """The real network (points) against its map's surrogates (a line, and a band that holds 95% of them).

    Parameters
    ----------
    result : Validation
        From `gt_backbone.evaluate.validation`.
    ax : four Axes, optional

    Returns
    -------
    array of four Axes
        Degree distribution, clustering, neighbour degree, and observed against model link probability.

    Examples
    --------
    >>> planted = gb.Embedding.from_coordinates(gb.generate_sd(200, rng=1))
    >>> len(gb.plot.validation(gb.evaluate.validation(planted, rng=1)))
    4
    """
    require_result(result, Validation)
    axes = canvas.panels(ax, 4, (4.6, 3.5), columns=2)
    sides = dict(zip(result.degree.side.unique(), (BLUE, ORANGE), strict=False))
    spectra = {
        "share with at least this degree": result.degree,
        "bipartite clustering C3" if "mean C3" in result.totals.index else "clustering": result.clustering,
        "mean degree of neighbours": result.neighbour_degree,
    }
    for panel, (label, table) in zip(axes, spectra.items(), strict=False):
        for side, colour in sides.items():
            rows = table[table.side == side]
            panel.fill_between(rows.degree, rows.low, rows.high, color=colour, alpha=0.2, linewidth=0)
            panel.plot(rows.degree, rows["mean"], color=colour, linewidth=1.2)
            seen = rows[rows.real > 0] if table is result.degree else rows
            panel.plot(seen.degree, seen.real, "o", color=colour, markersize=4, markeredgecolor="black", mew=0.5)
        canvas.degree_axis(panel, table.degree)
        panel.set_ylabel(label)
    axes[0].set_yscale("log")
    axes[0].set_ylim(result.degree.real[result.degree.real > 0].min() / 3, 1.5)
    entries: list[canvas.Entry] = [
        (Line2D([], [], marker="o", linestyle="", color=GREY, markeredgecolor="black"), "real"),
        (Line2D([], [], color=GREY), "surrogates"),
        (Patch(color=GREY, alpha=0.3, linewidth=0), "95% of them"),
    ]
    entries += [(Patch(color=colour), side) for side, colour in sides.items() if len(sides) > 1]

    bins = result.link_probability.query("links > 0 and model > 0")
    least = min(bins.model.min(), bins.observed.min(), 0.1) / 2 if len(bins) else 0.1
    axes[3].loglog([least, 1], [least, 1], color=GREY, linewidth=1.2)
    axes[3].loglog(bins.model, bins.observed, "o", color=BLUE, markersize=4, markeredgecolor="black", mew=0.5)
    axes[3].set(xlabel="model's link probability", ylabel="share of pairs that are linked")
    for panel in axes:
        canvas.fit_text(panel)
    canvas.legend(axes[0], entries, loc="lower left")  # the curve falls from the upper left, and leaves this free
    return axes


def precision(result: pd.DataFrame | Mapping[str, pd.DataFrame], *, ax: Axes | None = None) -> Axes:
    """The precision of link prediction against the fraction of links that is missing.

    Parameters
    ----------
    result : DataFrame, or a dict of them by name
        From `gt_backbone.evaluate.link_prediction_curve`. The baseline drawn is the first one's.
    ax : Axes, optional

    Examples
    --------
    >>> planted = gb.Embedding.from_coordinates(gb.generate_sd(200, rng=1))
    >>> len(gb.plot.precision(gb.evaluate.link_prediction_curve(planted, scheme="complete", rng=1)).lines)
    2
    """
    named = _by_name(result, pd.DataFrame)
    if not all({"fraction", "precision", "baseline_precision"} <= set(curve) for curve in named.values()):
        raise ValueError("expected the table that link_prediction_curve returns")
    (panel,) = canvas.panels(ax, 1)
    entries = [(panel.plot(curve.fraction, curve.precision, "o-")[0], name) for name, curve in named.items()]
    first = next(iter(named.values()))
    if not isinstance(result, Mapping) and "map_precision" in first and (first.scheme == "held-out").all():
        entries = [(entries[0][0], "predictor"), (panel.plot(first.fraction, first.map_precision, "o-")[0], "map")]
    (baseline,) = panel.plot(first.fraction, first.baseline_precision, "s--", color=GREY)
    panel.set(xlabel="fraction of links missing", ylabel="precision", ylim=(0, 1.05 * panel.get_ylim()[1]))
    canvas.fit_text(panel)
    canvas.legend_outside(panel, [*entries, (baseline, "resource allocation")])
    return panel


def accuracy(result: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """A heat map of accuracies, or of any table of scores from 0 to 1.

    Parameters
    ----------
    result : DataFrame
        As from `gt_backbone.evaluate.accuracy_table`: a row for each map and a column for each labelling.
    ax : Axes, optional

    Examples
    --------
    >>> import pandas as pd
    >>> [text.get_text() for text in gb.plot.accuracy(pd.DataFrame({"topic": {"links": 0.8}})).texts]
    ['0.80']
    """
    require_result(result, pd.DataFrame)
    if result.empty:
        raise ValueError("there is nothing to draw: the table is empty")
    scores = result.to_numpy(float)
    (panel,) = canvas.panels(ax, 1, (2.6 + 1.1 * scores.shape[1], 1 + 0.65 * max(scores.shape[0], 2)))
    image = panel.imshow(scores, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), score in np.ndenumerate(scores):
        if np.isfinite(score):
            panel.text(column, row, f"{score:.2f}", ha="center", va="center", c="white" if score > 0.6 else "black")
    panel.set_xticks(range(scores.shape[1]), [str(name) for name in result.columns], **LITERAL)
    panel.set_yticks(range(scores.shape[0]), [str(name) for name in result.index], **LITERAL)
    panel.tick_params(length=0)
    panel.figure.colorbar(image, ax=panel, label="accuracy")
    return panel


def dimension(result: Dimension, *, ax: Axes | None = None) -> Axes:
    """Each dimension's held-out score. The chosen one is the first whose error bar, that of its gap, reaches the best.

    Parameters
    ----------
    result : Dimension
        From `gt_backbone.infer_dim`.
    ax : Axes, optional

    Examples
    --------
    >>> gb.plot.dimension(gb.infer_dim(gb.generate_sd(200, rng=1), dims=(1, 2), rng=1)).get_xlabel()
    'dimension of the sphere'
    """
    require_result(result, Dimension)
    table, (panel,) = result.to_frame(), canvas.panels(ax, 1, (4.6, 3.4))
    panel.errorbar(table.dim, table.score, table.gap_error, fmt="o-", color=BLUE, capsize=3, markersize=4)
    panel.axhline(table.score.max(), color=GREY, linestyle=":", linewidth=0.8)
    chosen = table[table.dim == result.dim]
    panel.plot(chosen.dim, chosen.score, "o", markersize=13, markerfacecolor="none", markeredgecolor=ORANGE, mew=2)
    panel.set(
        xlabel="dimension of the sphere",
        ylabel="score of held-out links",
        xticks=table.dim,
        title=f"chosen: D = {result.dim}",
    )
    canvas.fit_text(panel)
    return panel
