from collections import Counter

import graph_tool as gt
import numpy as np
import oracles
import pytest
from graph_tool import collection
from graph_tool.spectral import adjacency
from hypothesis import given
from scipy.linalg import block_diag
from scipy.stats import chisquare

import gt_backbone as gb
from gt_backbone.backbone import samplers
from gt_backbone.backbone.bands import Bands
from gt_backbone.backbone.blocks import Block, split_into_blocks
from gt_backbone.backbone.chains import NullModel
from gt_backbone.graphs.arrays import is_among
from gt_backbone.graphs.c3 import ClusteringMeter
from gt_backbone.graphs.reading import read_two_mode

both_samplers = pytest.mark.parametrize("sampler", ["graph-tool", "numba"])

SMALL = {
    "uneven": ["1110", "1100", "1000", "0001"],
    "sparse": ["1100", "1010", "0100", "0001"],
    "dense": ["1110", "1101", "1011", "0110"],
    "two blocks": ["1110", "1101", "1000", "0100"],
    "one swap": ["10", "01"],
}


@both_samplers
@given(oracles.matrices())
def test_degrees_are_kept_and_links_are_simple(sampler, matrix):
    for surrogate in gb.cm_surrogates(gb.bipartite_graph(matrix), 2, sampler=sampler, rng=0):
        result = oracles.incidence(surrogate, matrix.shape)
        assert result.max() == 1
        assert (result.sum(0) == matrix.sum(0)).all() and (result.sum(1) == matrix.sum(1)).all()


@both_samplers
@pytest.mark.parametrize("rows", SMALL.values(), ids=SMALL)
def test_uniform_over_all_graphs(sampler, rows):
    matrix = np.array([[cell == "1" for cell in row] for row in rows])
    everything = [m.tobytes() for m in oracles.matrices_with_degrees_of(matrix)]
    surrogates = gb.cm_surrogates(gb.bipartite_graph(matrix), 1200, sampler=sampler, rng=1)
    seen = Counter(oracles.incidence(s, matrix.shape).astype(bool).tobytes() for s in surrogates)
    assert set(seen) == set(everything)
    assert chisquare(list(seen.values())).pvalue > 0.001


@both_samplers
def test_small_blocks_that_share_a_chain_are_uniform_and_independent(sampler):
    steps = [np.eye(2), np.eye(3), 1 - np.eye(3), 1 - np.eye(3)]  # of 2, 6, 6 and 6 states
    step = np.repeat(np.arange(4), [2, 3, 3, 3])
    matrix = block_diag(*steps) + np.greater.outer(step, step)
    model = NullModel.burnt_in(np.argwhere(matrix), sampler, np.random.default_rng(1))
    assert len(model.blocks) < len(steps)
    states = []
    for a, b in model.chain(5000, seed=1):
        assert (np.bincount(a) == matrix.sum(1)).all() and (np.bincount(b) == matrix.sum(0)).all()
        states.append([frozenset(zip(a[step[a] == k], b[step[a] == k], strict=True)) for k in range(4)])
    together = Counter(map(tuple, states))
    assert len(together) == 2 * 6**3 and chisquare(list(together.values())).pvalue > 0.001
    for own in zip(*states, strict=True):
        successive = Counter(zip(own[::2], own[1::2], strict=True))
        assert len(successive) == len(set(own)) ** 2 and chisquare(list(successive.values())).pvalue > 0.001


@given(oracles.matrices(4))
def test_blocks_are_exactly_the_cells_that_can_change(matrix):
    varies = np.std(list(oracles.matrices_with_degrees_of(matrix)), axis=0) > 0
    in_a_block = np.zeros_like(varies)
    for block, _ in split_into_blocks(np.argwhere(matrix))[1]:
        in_a_block[np.ix_(block.rows, block.columns)] = True
    assert (in_a_block == varies).all()


def test_rows_without_a_bitset_take_the_same_steps(monkeypatch):
    links = np.nonzero(np.random.default_rng(0).random((300, 4000)) < 0.002)

    def run():
        sampler = samplers.NumbaSampler(
            Block(np.arange(300), np.arange(4000), marks_gaps=False), links, np.random.default_rng(1)
        )
        return sampler.advance(5), sampler.links()[1].tolist()

    with_bitsets = run()
    monkeypatch.setattr(samplers, "_BITSET_BYTES", 0)
    assert run() == with_bitsets


def lag_1_of_c3(network, chain):
    meter = ClusteringMeter(network.degree)
    x = np.array([meter(*links) for links in chain])
    x -= x.mean(axis=0)
    return (x[1:] * x[:-1]).sum(axis=0) / (x * x).sum(axis=0)


@both_samplers
@pytest.mark.parametrize("flipped", [0.05, 0.5])
def test_nested_and_dense_networks_mix(sampler, flipped):
    rng = np.random.default_rng(0)
    matrix = np.tri(40, dtype=bool) ^ (rng.random((40, 40)) < flipped)
    network = read_two_mode(gb.bipartite_graph(matrix))
    chain = list(NullModel.burnt_in(network.edges, sampler, rng).chain(250, 1))
    assert np.nanmedian(lag_1_of_c3(network, chain)) < 0.1
    overlap = [matrix[a, b - 40].mean() for a, b in chain]
    assert abs(overlap[0] - np.mean(overlap)) < 3 * np.std(overlap)


def test_random_bands_mix_beside_hubs():
    rng = np.random.default_rng(0)
    degree, share = np.r_[np.full(6, 600), np.full(2000, 18)], 1 + rng.pareto(1.2, 3000)
    network = read_two_mode(gb.bipartite_graph(rng.random((2006, 3000)) < np.outer(degree, share / share.sum())))
    model = NullModel.burnt_in(network.edges, "graph-tool", rng)
    assert Bands.plan(model.blocks[0], model.marks[0]) is not None
    with np.errstate(invalid="ignore"):
        assert np.nanmedian(lag_1_of_c3(network, model.chain(100, 2))[network.side]) < 0.1


def test_a_network_that_one_sweep_almost_mixes_gets_two():
    network = read_two_mode(gb.bipartite_graph(adjacency(collection.data["celegansneural"]).T.sign()))
    chain = NullModel.burnt_in(network.edges, "graph-tool", np.random.default_rng(1)).chain(400, 2)
    assert np.nanmedian(lag_1_of_c3(network, chain)[~network.side]) < 0.1


def test_a_view_keeps_its_indices_and_names():
    view = gb.drop_leaves(gb.datasets.languages())
    surrogate = next(gb.cm_surrogates(view, 1, rng=0))
    vertices = view.get_vertices()
    assert (surrogate.get_vertices() == vertices).all()
    assert (surrogate.get_total_degrees(vertices) == view.get_total_degrees(vertices)).all()
    assert list(surrogate.vp.name) == list(view.vp.name)
    assert (surrogate.vp.side.fa == view.vp.side.fa).all()


def test_one_graph_tool_seed_fixes_a_script():
    g = gb.datasets.southern_women()

    def script(seed):
        gt.seed_rng(seed)
        return [next(gb.cm_surrogates(g, 1)).get_edges().tolist() for _ in range(2)]

    assert script(42) == script(42) != script(43)
    assert script(42)[0] != script(42)[1]


def test_successive_surrogates_share_few_more_links_than_distant_ones():
    network = read_two_mode(gb.generate_bipartite_scm(300, 300, mean_degree=20, gamma_a=2.2, gamma_b=2.2, rng=1))
    chain = NullModel.burnt_in(network.edges, "numba", np.random.default_rng(0)).chain(60, 1)
    links = [set((a * 600 + b).tolist()) for a, b in chain]
    near, far = (np.mean([len(x - y) for x, y in zip(links, links[lag:], strict=False)]) for lag in (1, 20))
    assert near > 0.92 * far


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("axis", [0, 1])
def test_rounds_on_bands_are_uniform(axis, is_nested):
    matrix = np.array([[cell == "1" for cell in row] for row in ["1110", "1100", "1001", "0100"]])
    marks, rng = np.nonzero(matrix), np.random.default_rng(1)
    bands = Bands(axis, np.bincount(marks[axis]), 2, is_nested)
    chain = samplers.BandedSampler(Block(np.arange(4), np.arange(4), False), marks, rng, bands)
    seen = Counter()
    for _ in range(400):
        chain.advance(4 if is_nested else 12)
        seen[frozenset(zip(*chain.links(), strict=True))] += 1
    assert set(seen) == {frozenset(zip(*np.nonzero(m), strict=True)) for m in oracles.matrices_with_degrees_of(matrix)}
    assert chisquare(list(seen.values())).pvalue > 0.001


@pytest.mark.parametrize("sweeps", [1, 4, 9])
def test_the_rounds_on_bands_make_up_the_sweeps(sweeps):
    assert sum(Bands(0, np.ones(9), 2, False).rounds(sweeps)) == sweeps


def test_a_nested_network_is_rewired_in_bands_with_few_sweeps_and_the_same_null():
    rng = np.random.default_rng(0)
    network = read_two_mode(gb.bipartite_graph(rng.normal(np.add.outer(*[np.linspace(0, 1, 90)] * 2), 0.05) < 1))
    banded, plain = (NullModel.burnt_in(network.edges, sampler, rng) for sampler in ("graph-tool", "numba"))
    assert 5 * max(banded.thinning) < max(plain.thinning)
    meter = ClusteringMeter(network.degree)
    ours, theirs = (np.array([meter(*links) for links in model.chain(300, 1)]) for model in (banded, plain))
    varies = theirs.std(axis=0) > 1e-9
    ours, theirs = ours[:, varies], theirs[:, varies]
    assert np.std((ours.mean(axis=0) - theirs.mean(axis=0)) / theirs.std(axis=0)) < 1.5 * np.sqrt(2 / 300)
    ours -= ours.mean(axis=0)
    lag_1 = (ours[1:] * ours[:-1]).sum(axis=0) / (ours * ours).sum(axis=0)
    assert max(np.median(lag_1[network.side[varies] == is_b]) for is_b in (False, True)) < 0.07


def test_a_large_network_is_rewired_in_bands_and_forgets_its_links():
    network = read_two_mode(gb.generate_bipartite_sd(9000, 6000, mean_degree=10, rng=1))
    model = NullModel.burnt_in(network.edges, "graph-tool", np.random.default_rng(1))
    assert Bands.plan(model.blocks[0], model.marks[0]).count > 2
    first, second = (np.column_stack(links) for links in model.chain(2, 1))
    assert (np.bincount(second.ravel(), minlength=network.n) == network.degree).all()
    assert len(np.unique(second, axis=0)) == len(network.edges)
    assert is_among(first, second, network.n).mean() < 0.06


@pytest.mark.parametrize(
    ("sampler", "least", "is_said"), [("graph-tool", 100, True), ("graph-tool", 10**8, False), ("numba", 100, False)]
)
def test_a_long_run_names_the_faster_sampler(monkeypatch, capsys, sampler, least, is_said):
    monkeypatch.setattr("gt_backbone.backbone.filter._SWAPS_WORTH_A_HINT", least)
    gb.geometric_backbone(gb.datasets.southern_women(), n_surrogates=20, sampler=sampler, rng=1, progress=True)
    assert ('sampler="numba"' in capsys.readouterr().err) == is_said
