"""Public networks, read with no options, against a plain split of their lines."""

import gzip

import pytest

import gt_backbone as gb
from gt_backbone.graphs.align import align_features, align_labels
from gt_backbone.graphs.reading import read_one_mode


def lines(path):
    with gzip.open(path, "rt", encoding="utf-8") as stream:
        return {tuple(map(str.strip, line.split("\t"))) for line in stream}


def named_edges(g):
    names = list(g.vp.name)
    return {(names[u], names[v]) for u, v in g.get_edges().tolist()}


@pytest.mark.parametrize(
    "name", ["pollinators_robertson", "metabolic_recon1", "languages_cldr46", "cora_features", "youtube_groups"]
)
def test_two_mode_edge_lists(data_dir, name):
    path = data_dir / "bipartite" / f"{name}.tsv.gz"
    assert named_edges(gb.load_bipartite(path)) == lines(path)


@pytest.mark.parametrize("name", ["cora", "texas", "twitch_ptbr"])
def test_attributed_networks(data_dir, name):
    edges, features, labels = (data_dir / "attributed" / name / f"{x}.tsv.gz" for x in ("edges", "features", "labels"))
    network, table = read_one_mode(gb.load_unipartite(edges)), gb.load_features(features)
    assert named_edges(network.graph) == lines(edges)
    rows, columns = align_features(network, table).nonzero()
    assert set(zip(network.names[rows], table.columns[columns], strict=True)) == lines(features)
    assert set(zip(network.names, align_labels(network, gb.load_labels(labels).astype(str)), strict=True)) == lines(
        labels
    )


@pytest.mark.parametrize(
    ("name", "shape", "n_links"),
    [
        ("M_PL_006.csv", (17, 61), 146),
        ("M_PL_062.csv", (456, 1044), 15_255),
        ("out.unicodelang", (254, 614), 1256),
        ("Davis.paj", (18, 14), 89),
        ("divorce.mtx", (50, 9), 225),
    ],
)
def test_files_as_published(data_dir, name, shape, n_links):
    g = gb.load_bipartite(data_dir / "as-published" / name)
    assert (gb.incidence_frame(g).shape, g.num_edges()) == (shape, n_links)


def test_a_survey_by_site(data_dir):
    path = data_dir / "counts" / "canary_sites.csv"
    with pytest.raises(ValueError, match=r"columns=\('node_from', 'node_to'\)"):
        gb.load_bipartite(path)
    pooled, apart = (gb.load_bipartite(path, columns=("node_from", "node_to"), strata=s) for s in (None, "layer_from"))
    assert (gb.incidence_frame(pooled).shape, pooled.num_edges(), len(set(apart.ep.stratum))) == ((39, 249), 627, 14)
    assert gb.incidence_frame(apart).equals(gb.incidence_frame(pooled))


def test_a_row_of_abundances(data_dir):
    path = data_dir / "counts" / "M_PL_069_02.csv"
    with pytest.raises(ValueError, match="totals=True"):
        gb.load_bipartite(path)
    g = gb.load_bipartite(path, totals=True)
    assert (gb.incidence_frame(g).shape, g.num_edges()) == ((10, 4), 16)
