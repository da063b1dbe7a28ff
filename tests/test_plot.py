"""Figures hold the right data, and users' text stays text."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from graph_tool import Graph, GraphView
from hypothesis import given, settings
from matplotlib import pyplot
from matplotlib.text import Text
from planted import small_maps

import gt_backbone as gb
from gt_backbone.plot.projections import Atlas, Globe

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
    layout = embedding.layout().get_2d_array([0, 1]).T * [1, -1]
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


@pytest.mark.parametrize("projection", [Atlas, Globe])
def test_geodesics_on_the_sphere_never_jump_across_the_page(planted, projection):
    page, edges = projection(planted.values["pos"]), planted.network.edges
    paths = page.paths(edges)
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


def boxes_of(ax):
    ax.figure.canvas.draw()
    return [Text.get_window_extent(text) for text in ax.texts if text.get_gid() != "footnote"]


def is_inside(box, frame):
    return (box.min >= frame.min - 0.5).all() and (box.max <= frame.max + 0.5).all()


@pytest.mark.parametrize("dim", [1, 2])
def test_names_stay_apart_and_in_the_panel_when_the_figure_shrinks(dim):
    embedding = gb.Embedding.from_coordinates(gb.generate_sd(300, dim=dim, rng=1))
    ax = gb.plot.embedding(embedding, annotate=40)
    hubs = np.argsort(-embedding.network.degree, kind="stable")[:40]
    assert [text.get_text() for text in ax.texts] == [str(hub) for hub in hubs]
    np.testing.assert_allclose(
        [text.xy for text in ax.texts], embedding.layout().get_2d_array([0, 1]).T[hubs] * [1, -1]
    )
    for inches in ((6, 5), (3.4, 2.4)):
        ax.figure.set_size_inches(inches)
        boxes = boxes_of(ax)
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
        assert all(is_inside(box, ax.bbox) for box in boxes)


def test_a_backbone_names_its_strongest_vertices_or_those_given():
    result = gb.geometric_backbone(gb.datasets.languages(), n_surrogates=50, sampler="numba", rng=1)
    table = result.to_frame().sort_values(["pvalue", "zscore"], ascending=[True, False]).set_index("name")
    assert [text.get_text() for text in gb.plot.backbone(result, annotate=3).texts] == list(table.index[:3])
    ax = gb.plot.backbone(result, annotate={"en": AWKWARD[0], "fr": "French"})
    assert len(boxes_of(ax)) == 2 and [text.get_text() for text in ax.texts] == [AWKWARD[0], "French"]
    assert tuple(ax.texts[1].xy) == (table.degree["fr"], table.clustering["fr"])
    for annotate, complaint in [(["nobody"], "no vertex is named"), (["is"], "not tested"), (-1, "annotate")]:
        with pytest.raises(ValueError, match=complaint):
            gb.plot.backbone(result, annotate=annotate)


def test_a_graph_without_names_shows_its_labels_and_too_many_are_refused():
    g = gb.generate_sd(300, rng=1)
    g.vp.label = g.new_vp("string", vals=[f"v{index}" for index in range(300)])
    embedding = gb.Embedding.from_coordinates(g)
    assert [text.get_text() for text in gb.plot.embedding(embedding, annotate=[7]).texts] == ["v7"]
    with pytest.raises(ValueError, match="at most 200"):
        gb.plot.embedding(embedding, annotate=300)


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_ten_panels_keep_their_legends_off_all_data_and_on_the_page(layout):
    result = gb.geometric_backbone(gb.datasets.languages(), n_surrogates=20, sampler="numba", rng=1)
    figure, axes = pyplot.subplots(2, 5, figsize=(9, 4.5), layout=layout)
    for ax in axes.flat:
        gb.plot.backbone(result, ax=ax)
    figure.canvas.draw()
    legends = [ax.get_legend().get_window_extent() for ax in axes.flat]
    assert all(is_inside(box, figure.bbox) for box in legends)
    assert not any(box.overlaps(ax.bbox) for box in legends for ax in axes.flat)
    assert not any(first.overlaps(second) for first, second in combinations(legends, 2))


@pytest.mark.parametrize("size", [None, (3.4, 3), (9, 3)])
@pytest.mark.parametrize("dim", [1, 2])
def test_a_maps_legend_is_on_the_page(dim, size):
    embedding = gb.Embedding.from_coordinates(gb.generate_sd(120, dim=dim, rng=1))
    labels = [f"a class with a long name, {index % 6}" for index in range(120)]
    ax = gb.plot.embedding(embedding, color=labels, ax=size and pyplot.subplots(figsize=size)[1])
    ax.figure.canvas.draw()
    box = ax.get_legend().get_window_extent()
    assert is_inside(box, ax.figure.bbox) and not box.overlaps(ax.bbox)


def test_zeros_and_ones_are_two_classes(planted):
    assert legend_of(gb.plot.embedding(planted, color=np.arange(120) % 2 * 1.0)) == ["0", "1"]


def test_many_links_are_ink_where_they_run_in_their_vertices_colour():
    angles = np.random.default_rng(1).uniform(0.1, 1.4, 400)  # all in the upper right quarter
    embedding = gb.Embedding.from_coordinates(gb.generate_sd(400, dim=1, pos=angles, mean_degree=12, rng=1))
    (image,) = gb.plot.embedding(embedding, color=np.tile([1.0, 0, 0], (400, 1)), edges=True).images
    pixels, middle = np.asarray(image.get_array()), len(image.get_array()) // 2
    inked = pixels[..., 3] > 0
    assert inked[middle:, middle:].sum() == inked.sum() > 10_000
    assert (pixels[inked][:, 0] > 200).all() and not pixels[inked][:, 1:3].any()


@pytest.mark.parametrize("dim", [1, 2])
def test_uncertainty_is_drawn_at_its_angle(dim):
    embedding = gb.embed(gb.generate_sd(100, dim=dim, rng=1), dim=dim, n_maps=2, rng=1)
    ax = gb.plot.embedding(embedding, annotate=[5], uncertainty=True)
    (path,), angle = ax.collections[-2].get_paths(), embedding.uncertainty[5]
    if dim == 1:
        assert np.ptp(np.unwrap(np.angle(path.vertices @ [1, 1j]))) == pytest.approx(2 * angle)
    else:  # the map keeps areas, and its own is 2 pi
        x, y = path.vertices.T
        assert abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 == pytest.approx(np.pi * (1 - np.cos(angle)), rel=0.01)
    with pytest.raises(ValueError, match="n_maps="):
        gb.plot.embedding(embedding.maps[1], uncertainty=True)
