import pickle

import graph_tool as gt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

import gt_backbone as gb
from gt_backbone.geometry.meanfield import uniform_law
from gt_backbone.geometry.model import link_probability
from gt_backbone.geometry.sphere import angle_between, random_positions
from gt_backbone.mixture import fit
from gt_backbone.mixture.particles import scatter

QUICK = {"n_surrogates": 100, "sampler": "numba", "rng": 0}


def fitted(g, dim=1, **options):
    backbone = gb.geometric_backbone(g, **QUICK | options)
    return backbone, gb.fit_mixture(backbone, dim=dim, rng=0)


def errors(result, truth):
    return (result.values["signal"] != truth)[result.is_tested].sum()


@pytest.fixture(scope="module")
def planted():
    g = gb.generate_mixture(400, 200, 200, beta=2, mean_degree=12, rng=0)
    return g, *fitted(g)


def test_halves_the_errors_and_finds_the_parameters(planted):
    g, backbone, mixture = planted
    assert errors(mixture, g.vp.geometric.a) <= errors(backbone, g.vp.geometric.a) / 2
    assert mixture.share == pytest.approx(0.5, abs=0.04)
    assert mixture.beta == pytest.approx(2, rel=0.15)
    assert_array_equal(mixture.embedding.graph.get_vertices(), mixture.view().get_vertices())
    assert_array_equal(np.isnan(mixture.probability.a), ~backbone.is_tested)


def test_on_the_two_sphere_and_testing_side_a():
    g = gb.generate_mixture(400, 200, 200, dim=2, beta=4, rng=0)
    g.vp.side.a = 1 - g.vp.side.a
    backbone, mixture = fitted(g, dim=2, test="A")
    assert errors(mixture, g.vp.geometric.a) <= errors(backbone, g.vp.geometric.a) / 2


@pytest.mark.parametrize("gate", [3, -np.inf])
def test_pure_noise_does_not_vouch_for_itself(gate, monkeypatch):
    monkeypatch.setattr("gt_backbone.mixture.fit._LEAST_ZSCORE", gate)
    _, mixture = fitted(gb.generate_mixture(400, 0, 400, rng=0))
    assert not mixture.signal.a.any() and mixture.embedding is None
    assert "no geometry was found" in str(mixture)


def test_pure_geometry_is_signal():
    backbone, mixture = fitted(gb.generate_mixture(300, 300, 0, rng=0))
    assert mixture.values["signal"][backbone.is_tested].mean() >= 0.95


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_particles_integrate_over_the_sphere(dim):
    """The mean of a link's probability over all positions is known in closed form."""
    rng, n = np.random.default_rng(0), 3000
    neighbour = random_positions(1, dim, rng)
    pos, cell = scatter(
        random_positions(n, dim, rng), neighbour, np.arange(n + 1), np.zeros(n, int), np.full(n, 0.1), 32, rng
    )
    assert_allclose(np.linalg.norm(pos, axis=2), 1)
    p = link_probability(angle_between(pos, neighbour), np.log(0.1), 2 * dim)
    assert logsumexp(np.log(p), b=cell / n) == pytest.approx(np.log(uniform_law(dim, 2 * dim)(np.log(0.1))), abs=0.1)


def test_a_seed_gives_one_result_for_any_n_jobs(planted):
    assert gb.fit_mixture(planted[1], dim=1, rng=0, n_jobs=1).to_frame().equals(planted[2].to_frame())


@pytest.mark.parametrize("suffix", ["gt", "graphml", "pickle"])
def test_reopens_whole(planted, tmp_path, suffix):
    g, _, mixture = planted
    if suffix == "pickle":
        again = pickle.loads(pickle.dumps(mixture))
    else:
        mixture.store(g.copy()).save(str(tmp_path / f"g.{suffix}"))
        again = gb.Mixture.from_graph(gt.load_graph(str(tmp_path / f"g.{suffix}")))
    pd.testing.assert_frame_equal(again.to_frame(), mixture.to_frame())
    pd.testing.assert_frame_equal(again.embedding.to_frame(), mixture.embedding.to_frame())
    assert str(again) == str(mixture)


def test_other_tools_take_the_result(planted):
    g, _, mixture = planted
    assert gb.evaluate.f_score(mixture, g.vp.geometric) > 0.95
    assert len(gb.percolation(mixture, n_runs=2, rng=0).mean["signal"]) == mixture.signal.a.sum() + 1
    assert gb.plot.mixture(mixture).has_data()


@pytest.mark.parametrize("matrix", [np.ones((4, 4)), np.eye(3), np.pad(np.kron(np.eye(12), np.ones((3, 3))), (0, 2))])
def test_degenerate_networks_finish(matrix):
    backbone, mixture = fitted(gb.bipartite_graph(matrix))
    assert_array_equal(mixture.values["signal"] | mixture.values["noise"], backbone.is_tested)
    assert np.isfinite(mixture.values["probability"][backbone.is_tested]).all()


def test_both_sides_at_once_are_refused():
    with pytest.raises(ValueError, match="one side"):
        fitted(gb.datasets.southern_women(), test="both")


def test_the_prior_follows_the_degree():
    """Only small vertices are geometric here, so the tenth that has no evidence must follow its degree."""
    degree = np.repeat([3, 30], 200)
    is_blank = np.arange(400) % 10 == 0
    probability = fit._probabilities(np.where(degree == 3, 9.0, -9.0) * ~is_blank, degree)
    assert probability[is_blank & (degree == 3)].min() > 0.9 and probability[is_blank & (degree == 30)].max() < 0.1


def test_the_mixture_chooses_its_dimension():
    g = gb.generate_mixture(500, 300, 200, dim=3, beta=9, rng=0)
    backbone = gb.geometric_backbone(g, **QUICK)
    mixture = gb.fit_mixture(backbone, rng=0)
    assert mixture.embedding.dim == 3
    assert errors(mixture, g.vp.geometric.a) <= errors(backbone, g.vp.geometric.a) / 2


def test_a_round_that_lowers_the_likelihood_is_undone(planted, monkeypatch):
    g, backbone, mixture = planted
    real, maps = fit._evidence, []

    def evidence(network, tested, embedding, *others):
        maps.append(embedding)
        return real(network, tested, embedding, *others) - 30 * (len(maps) == 2)

    monkeypatch.setattr(fit, "_evidence", evidence)
    result = gb.fit_mixture(backbone, dim=1, rng=0)
    assert maps[2] is maps[0] and maps[1] is not maps[0]
    assert errors(result, g.vp.geometric.a) <= errors(mixture, g.vp.geometric.a) + 5
