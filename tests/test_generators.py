import numpy as np
import oracles
import pytest
from scipy.stats import kstest

import gt_backbone as gb
from gt_backbone.geometry.model import Model
from gt_backbone.geometry.pairs import sample_links


def planted(g):
    pos = np.array([list(vector) for vector in g.vp.pos])
    side = g.vp.side.a.astype(bool) if "side" in g.vp else None
    return pos, g.vp.kappa.a.copy(), side


def assert_frequencies_match(counts, p, repeats):
    """Pair by pair, and in total for rare pairs, which a wrong bound would lose."""
    assert counts[p == 0].sum() == 0
    common = repeats * p * (1 - p) > 5
    z = (counts - repeats * p)[common] / np.sqrt(repeats * p * (1 - p))[common]
    assert np.abs(z).max() < 5.5 and abs(z.std() - 1) < 0.1
    for band in (p < 1e-3, (p >= 1e-3) & (p < 0.03), (p >= 0.03) & (p < 0.5), p >= 0.5):
        assert abs((counts - repeats * p)[band].sum()) <= 4 * np.sqrt(repeats * (p * (1 - p))[band].sum()) + 1


@pytest.mark.parametrize(("dim", "beta"), [(1, 1.2), (2, 5), (3, 4), (8, 12)])
@pytest.mark.parametrize("two_mode", [False, True])
def test_each_pair_is_linked_with_the_models_probability(dim, beta, two_mode):
    if two_mode:
        g = gb.generate_bipartite_sd(70, 90, dim=dim, beta=beta, mean_degree=5, gamma_a=2.1, rng=0)
    else:
        g = gb.generate_sd(150, dim=dim, beta=beta, mean_degree=6, gamma=2.1, rng=0)
    pos, kappa, side = planted(g)
    reach = Model(dim, beta, g.gp.mu, 70 if two_mode else 150).reach(kappa)
    counts = np.zeros((len(pos),) * 2)
    for seed in range(500):
        np.add.at(counts, tuple(np.sort(sample_links(pos, reach, beta, side, seed), axis=1).T), 1)
    assert_frequencies_match(counts, np.triu(oracles.probabilities(pos, kappa, beta, g.gp.mu, side)), 500)


def test_soft_configuration_model_follows_its_formula():
    kappa_a, kappa_b = np.geomspace(0.05, 40, 30), np.geomspace(1, 30, 40)
    graphs = [gb.generate_bipartite_scm(30, 40, kappa_a=kappa_a, kappa_b=kappa_b, rng=seed) for seed in range(300)]
    odds = graphs[0].gp.mu * np.outer(kappa_a, kappa_b)
    assert_frequencies_match(sum(oracles.incidence(g, (30, 40)) for g in graphs), odds / (1 + odds), 300)


@pytest.mark.parametrize(("dim", "beta", "gamma"), [(1, 1.01, 2.1), (2, 2.05, 2.1), (2, 30, 2.05), (3, 3.1, np.inf)])
def test_the_mean_degree_is_delivered(dim, beta, gamma):
    links = [gb.generate_sd(1000, dim=dim, beta=beta, gamma=gamma, mean_degree=8, rng=s).num_edges() for s in range(8)]
    assert np.mean(links) / 500 == pytest.approx(8, rel=0.03)
    g = gb.generate_bipartite_sd(300, 1500, dim=dim, beta=beta, gamma_a=gamma, gamma_b=gamma, mean_degree=20, rng=0)
    assert g.num_edges() / 1500 == pytest.approx(20, rel=0.03)


@pytest.mark.parametrize("spread", [0.1, 1e-3])
def test_mu_is_solved_for_the_users_own_positions(spread):
    rng = np.random.default_rng(0)
    kappa = rng.uniform(5, 15, 600)
    g = gb.generate_sd(600, pos=rng.normal([1, 0, 0], spread, (600, 3)), kappa=kappa, beta=4, rng=0)
    pos, kept, _ = planted(g)
    assert (kept == kappa).all()
    assert oracles.probabilities(pos, kappa, 4, g.gp.mu).sum() == pytest.approx(kappa.sum(), rel=0.01)


def test_hidden_degrees_follow_the_power_law():
    _, kappa, _ = planted(gb.generate_sd(20_000, gamma=3.5, mean_degree=4, rng=0))
    assert kstest(kappa / kappa.min(), "pareto", args=(2.5,)).pvalue > 0.01
    assert kappa.mean() == pytest.approx(4, rel=0.03)


def test_a_seed_gives_one_simple_graph_for_any_n_jobs():
    first, second = (gb.generate_sd(9000, rng=0, n_jobs=n).get_edges() for n in (1, 2))
    assert (first == second).all()
    assert len(np.unique(np.sort(first, axis=1), axis=0)) == len(first) and (first[:, 0] != first[:, 1]).all()


def test_both_parts_of_a_mixture_get_the_mean_degree_and_only_one_is_local():
    g = gb.generate_mixture(beta=3, rng=0)
    pos, _, side = planted(g)
    a, b = np.sort(g.get_edges(), axis=1).T
    assert not side[a].any() and side[b].all()
    geometric, cosine = g.vp.geometric.a[b] > 0, (pos[a] * pos[b]).sum(axis=1)
    assert [geometric.sum(), (~geometric).sum()] == pytest.approx([8000, 8000], rel=0.03)
    assert cosine[geometric].mean() > 0.9 and abs(cosine[~geometric].mean()) < 0.05


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gb.generate_sd(100, dim=2, beta=0), "beta must be"),
        (lambda: gb.generate_sd(100, gamma=2), "gamma must be above 2"),
        (lambda: gb.generate_sd(100, dim=0), "dim must be"),
        (lambda: gb.generate_sd(100, kappa=-np.ones(100)), "kappa must be"),
        (lambda: gb.generate_sd(100, pos=np.ones((100, 2))), "pos must have shape"),
        (lambda: gb.generate_sd(10**12), "limit"),
        (lambda: gb.generate_bipartite_sd(10, 100, mean_degree=11), "below the 10 vertices"),
        (lambda: gb.generate_bipartite_scm(100, 100, gamma_b=1.5), "gamma_b"),
        (lambda: gb.generate_mixture(dim=2, beta=-1), "beta must be"),
    ],
)
def test_impossible_parameters_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_mixtures_default_beta_follows_the_dimension():
    assert gb.generate_mixture(100, 20, 20, dim=2, rng=1).gp.beta == 3
