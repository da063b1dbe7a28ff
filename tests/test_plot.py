"""Figures hold the right data, and users' text stays text."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from graph_tool import Graph, GraphView
from hypothesis import given, settings
from matplotlib import pyplot
from planted import small_maps

import gt_backbone as gb
from gt_backbone.geometry.hyperbolic import hyperbolic_distance
from gt_backbone.geometry.sphere import angle_between, normalised
from gt_backbone.plot.projections import Atlas, Disc, Globe

# Drawing this as mathematics would raise an error.
AWKWARD = ["$x_{$", "_a"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def backbone():
    g = gb.generate_mixture(120, 60, 60, mean_degree=8, rng=1)
    g.gp.side_names = g.new_gp("vector<string>", AWKWARD)
    return gb.geometric_backbone(g, test="both", n_surrogates=100, rng=1)


@pytest.fixture(scope="module")
def planted():
    return gb.Embedding.from_coordinates(gb.generate_sd(120, rng=1))


def legend_of(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_backbone_shows_each_side_with_its_percentiles(backbone):
    axes = gb.plot.backbone(backbone)
    assert [ax.get_title() for ax in axes] == ["side A ($x_{$)", "side B (_a)"]
    table = backbone.at(0.01).to_frame().query("side == '_a' and degree > 1")
    points = axes[1].collections[0].get_offsets().tolist()
    assert sorted(points) == sorted(table[["degree", "clustering"]].to_numpy().tolist())
    np.testing.assert_allclose(axes[1].lines[2].get_ydata(), table.groupby("degree").threshold.first())
    assert f"noise ({backbone.noise.a[120:].sum()})" in legend_of(axes[1])


def test_backbone_names_the_unresolved_and_takes_axes(backbone):
    axes = pyplot.subplots(2)[1]
    assert list(gb.plot.backbone(backbone.at(1e-4), ax=axes)) == list(axes)
    assert any(text.startswith("unresolved") for text in legend_of(axes[0]))
    with pytest.raises(ValueError, match="2 panels"):
        gb.plot.backbone(backbone, ax=axes[0])


@pytest.mark.parametrize("matrix", [np.ones((3, 3)), np.eye(3)], ids=["complete", "nothing tested"])
def test_degenerate_backbones(matrix):
    result = gb.geometric_backbone(gb.bipartite_graph(matrix, layout="matrix"), n_surrogates=20, rng=1)
    assert "signal (0)" in legend_of(gb.plot.backbone(result))
    assert legend_of(gb.plot.percolation(gb.percolation(result, n_runs=2, rng=1))) == ["signal", "noise", "random"]


def test_percolation_and_f_score(backbone):
    curves = gb.percolation(backbone, n_runs=5, rng=1)
    for line, mean in zip(gb.plot.percolation(curves).lines, curves.mean.values(), strict=True):
        np.testing.assert_array_equal(line.get_ydata(), mean)
    ax, table = gb.plot.f_score(backbone), gb.evaluate.f_score_curve(backbone)
    assert [bar.get_height() for bar in ax.patches] == [*table.true_positives, *table.false_positives]
    assert ax.figure.axes[1].lines[0].get_ydata().tolist() == table.f_score.tolist()


def test_mixture(backbone):
    p = np.where(backbone.network.side, 1 - backbone.values["pvalue"], np.nan)
    values = {"probability": p, "signal": p > 0.5, "noise": p <= 0.5}
    ax = gb.plot.mixture(gb.Mixture(backbone.network, values, "B", 0.5, None))
    assert sorted(ax.collections[0].get_offsets()[:, 1]) == sorted(p[np.isfinite(p)])
    assert legend_of(ax) == [f"signal ({(p > 0.5).sum()})", f"noise ({(p <= 0.5).sum()})"]
    with pytest.raises(TypeError, match="Mixture"):
        gb.plot.mixture(backbone)


@settings(max_examples=12)
@given(small_maps())
def test_any_map_is_drawn_at_its_layout(embedding):
    ax = gb.plot.embedding(embedding, edges=True)
    layout = embedding.layout().get_2d_array([0, 1]).T
    np.testing.assert_allclose(ax.collections[-1].get_offsets(), layout[np.argsort(embedding.kappa.fa)])
    assert len(ax.collections[-2].get_paths()) == embedding.graph.num_edges()
    assert (np.diff(ax.collections[-1].get_sizes()) >= 0).all()
    pyplot.close(ax.figure)


@settings(max_examples=4)
@given(small_maps())
def test_any_validation_is_drawn(embedding):
    result = gb.evaluate.validation(embedding, n_surrogates=3, rng=1)
    axes = gb.plot.validation(result)
    assert legend_of(axes[0])[:2] == ["real", "surrogates"]
    first_side = result.neighbour_degree.side == result.degree.side[0]
    np.testing.assert_array_equal(axes[2].lines[1].get_ydata(), result.neighbour_degree.real[first_side])
    pyplot.close("all")


def test_labels_stay_text_and_colour_their_own_vertices(planted):
    labels = np.array([*AWKWARD, ""])[np.arange(120) % 3]
    ax = gb.plot.embedding(planted, color=labels, projection="globe")
    assert legend_of(ax) == [*AWKWARD, "no value"]
    key = dict(zip([*AWKWARD, ""], ax.get_legend().legend_handles, strict=True))
    colours = ax.collections[-1].get_facecolors()
    for label in AWKWARD:
        assert (colours[labels[np.argsort(planted.kappa.a)] == label] == key[label].get_color()).all()


def test_other_colourings(planted):
    assert legend_of(gb.plot.embedding(planted, color=np.arange(120) % 30, categorical=True))[-1] == "12 others"
    assert gb.plot.embedding(planted, color="kappa").figure.axes[1].get_ylabel() == "kappa"
    assert len(gb.plot.embedding(planted, color=planted.radius, legend=False).figure.axes) == 1
    red = planted.graph.new_vp("vector<double>", val=[1, 0, 0, 1])
    assert (gb.plot.embedding(planted, color=red).collections[-1].get_facecolors() == [1, 0, 0, 1]).all()
    with pytest.raises(ValueError, match="RGB"):
        gb.plot.embedding(planted, color=planted.pos)
    on_view = gb.Embedding.from_coordinates(GraphView(planted.graph, vfilt=np.arange(120) >= 20))
    assert legend_of(gb.plot.embedding(on_view, color=np.arange(120) // 20)) == list("12345")
    with pytest.raises(TypeError, match="expected an Embedding"):
        gb.plot.embedding(Graph())


def test_geodesics_in_the_disc_are_shortest():
    pos, radius = normalised(np.array([[1, 0], [1, 0.001], [-1, 0.5]])), np.array([20.0, 25, 3])
    edges = np.array([[0, 1], [0, 2]])
    for (i, j), path in zip(edges, Disc(pos, radius).geodesics(edges), strict=True):
        r, direction = np.linalg.norm(path, axis=1), normalised(path)
        length = hyperbolic_distance(r[1:], r[:-1], angle_between(direction[1:], direction[:-1])).sum()
        assert length == pytest.approx(hyperbolic_distance(radius[i], radius[j], angle_between(pos[i], pos[j])), 1e-4)


@pytest.mark.parametrize("projection", [Atlas, Globe])
def test_geodesics_on_the_sphere_never_jump_across_the_page(planted, projection):
    page, edges = projection(planted.values["pos"]), planted.network.edges
    paths = page.geodesics(edges)
    np.testing.assert_allclose(paths[:, 0], page.points[edges[:, 0]], atol=1e-7)
    assert np.isnan(paths).any()
    assert np.nanmax(np.linalg.norm(np.diff(paths, axis=1), axis=2)) < 0.5


def test_history_precision_and_accuracy(planted):
    steps = pd.DataFrame({"step": [0, 1], "log_likelihood": [-9.0, -5], "drift": [0, np.pi / 2]})
    likelihood, drift = gb.plot.history(dict(zip(AWKWARD, [replace(planted, history=steps), planted], strict=True)))
    assert legend_of(likelihood) == AWKWARD
    assert (list(likelihood.lines[0].get_ydata()), list(drift.lines[0].get_ydata())) == ([-9, -5], [0, 90])

    curve = gb.evaluate.link_prediction_curve(planted, scheme="complete", rng=1)
    ax = gb.plot.precision(dict.fromkeys(AWKWARD, curve))
    assert legend_of(ax) == [*AWKWARD, "resource allocation"]
    assert list(ax.lines[-1].get_ydata()) == curve.baseline_precision.tolist()

    ax = gb.plot.accuracy(pd.DataFrame([[0.25, np.nan], [0.5, 1]], AWKWARD, AWKWARD))
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.texts] == ["0.25", "0.50", "1.00"]
    assert [text.get_text() for text in ax.get_xticklabels()] == AWKWARD


def test_the_percentiles_ignore_the_correction():
    strict = gb.geometric_backbone(gb.datasets.languages(), correction="bonferroni", n_surrogates=30, rng=1)
    for first, second in zip(*(gb.plot.backbone(one).lines for one in (strict, strict.at(0.05, None))), strict=True):
        np.testing.assert_array_equal(first.get_ydata(), second.get_ydata())
