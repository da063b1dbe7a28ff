from dataclasses import replace

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gt_backbone as gb
from gt_backbone.geometry.field import EXACT, Field
from gt_backbone.geometry.meanfield import fit_reach
from gt_backbone.geometry.sphere import normalised, random_positions


def planted(n, dim, two_mode, seed):
    options = {"dim": dim, "beta": 1.6 * dim, "mean_degree": 5, "rng": seed}
    g = gb.generate_bipartite_sd(n // 3, n, **options) if two_mode else gb.generate_sd(n, **options)
    e = gb.Embedding.from_coordinates(g)
    field = Field(e.network.adjacency, e.network.side, e.beta).index(e.values["pos"], e.bare.reach)
    return e, field


def brute_force(e, pos):
    return oracles.probabilities(pos, e.values["kappa"], e.beta, e.mu, e.network.side)


@given(st.integers(20, 120), st.integers(1, 9), st.booleans(), st.integers(0, 999))
def test_likelihood_and_expected_degrees_equal_brute_force(n, dim, two_mode, seed):
    e, field = planted(n, dim, two_mode, seed)
    p = brute_force(e, e.values["pos"])
    assert e.log_likelihood == pytest.approx(oracles.log_likelihood(p, e.network.edges), rel=1e-4)
    sums = field.sums(e.values["pos"], e.bare.reach, density=EXACT, seed=0)
    assert_allclose(sums.expected, p.sum(axis=1), rtol=1e-3)
    assert_allclose(sums.slope, e.beta * (p * (1 - p)).sum(axis=1), rtol=1e-3)


@pytest.mark.parametrize("dim", [1, 2, 5])
@pytest.mark.parametrize("two_mode", [False, True])
def test_gradient_equals_finite_differences(dim, two_mode):
    e, field = planted(60, dim, two_mode, 0)
    pos = e.values["pos"]
    gradient = field.sums(pos, e.bare.reach, density=EXACT, seed=0).gradient
    for vertex in range(0, len(pos), 5):
        for axis in range(dim + 1):
            step = np.zeros_like(pos)
            step[vertex, axis] = 1e-7
            up, down = (
                oracles.log_likelihood(brute_force(e, normalised(pos + s)), e.network.edges) for s in (step, -step)
            )
            assert gradient[vertex, axis] == pytest.approx((down - up) / 2e-7, rel=5e-3, abs=0.05)


def test_sampled_sums_are_unbiased_also_on_stale_trees():
    e, field = planted(3000, 2, False, 0)
    pos = normalised(e.values["pos"] + np.random.default_rng(0).normal(0, 0.02, (3000, 3)))
    exact = field.sums(pos, e.bare.reach, density=EXACT, seed=0, with_loss=True)
    draws = [field.sums(pos, e.bare.reach, density=0.3, seed=seed, with_loss=True) for seed in range(100)]
    assert draws[0].expected[0] != draws[1].expected[0]
    expected = np.array([draw.expected for draw in draws])
    # Two standard errors of a mean of 100.
    assert np.mean(np.abs(expected.mean(axis=0) - exact.expected) <= 0.2 * expected.std(axis=0)) > 0.9
    assert expected.mean(axis=0).sum() == pytest.approx(exact.expected.sum(), rel=1e-3)
    assert np.mean([draw.loss.sum() for draw in draws]) == pytest.approx(exact.loss.sum(), rel=1e-3)
    error = np.mean([draw.gradient for draw in draws], axis=0) - exact.gradient
    assert np.linalg.norm(error) < 0.005 * np.linalg.norm(exact.gradient)


def test_the_estimate_for_a_large_network_is_within_one_percent():
    e, field = planted(12_000, 2, False, 0)
    exact = field.sums(e.values["pos"], e.bare.reach, density=EXACT, seed=0, with_loss=True)
    assert e.log_likelihood == pytest.approx(-exact.loss.sum() / 2, rel=1e-3)


@pytest.mark.parametrize(("dim", "beta"), [(1, 1.05), (2, 6)])
def test_mean_field_reaches_give_the_degrees_at_random_positions(dim, beta):
    e, _ = planted(300, dim, False, 0)
    degree = e.network.degree + 1
    reach, rng = fit_reach(degree, None, dim, beta), np.random.default_rng(0)
    field, total = Field(e.network.adjacency, None, beta), 0
    for _ in range(400):
        pos = random_positions(300, dim, rng)
        total += field.index(pos, reach).sums(pos, reach, density=EXACT, seed=0).expected
    assert_allclose(total / 400, degree, rtol=0.2)
    assert total.sum() / 400 == pytest.approx(degree.sum(), rel=0.01)


@pytest.mark.parametrize("two_mode", [False, True])
def test_sums_stay_unbiased_where_the_budget_cuts_the_search_short(two_mode):
    e, field = planted(12_000, 8, two_mode, 0)
    at = e.values["pos"], e.bare.reach
    exact = field.sums(*at, density=EXACT, seed=0, with_loss=True)
    draws = [field.sums(*at, density=0.5, seed=seed, with_loss=True) for seed in range(40)]
    expected = np.array([draw.expected for draw in draws])
    assert expected.mean(axis=0).sum() == pytest.approx(exact.expected.sum(), rel=0.01)
    assert np.median(np.abs(expected.mean(axis=0) / exact.expected - 1)) < 0.05
    assert np.mean([draw.loss.sum() for draw in draws]) == pytest.approx(exact.loss.sum(), rel=0.005)
    error = np.mean([draw.gradient for draw in draws], axis=0) - exact.gradient
    assert np.median(np.linalg.norm(error, axis=1) / np.linalg.norm(exact.gradient, axis=1)) < 0.1


def test_a_thin_list_never_misses_a_link():
    e, field = planted(12_000, 8, False, 0)
    edges = e.network.edges
    field.beta *= 3  # hardly any other pair counts then
    own_links = np.bincount(
        edges.ravel(), np.repeat(replace(e.bare, beta=field.beta).probability(*edges.T), 2), e.network.n
    )
    assert np.mean(field.sums(e.values["pos"], e.bare.reach, density=0.5, seed=0).expected < 0.999 * own_links) < 0.001


def test_the_highest_dimension_has_more_axes_than_a_box():
    e, field = planted(300, 16, False, 0)
    sums = field.sums(e.values["pos"], e.bare.reach, density=EXACT, seed=0)
    assert_allclose(sums.expected, brute_force(e, e.values["pos"]).sum(axis=1), rtol=1e-3)
