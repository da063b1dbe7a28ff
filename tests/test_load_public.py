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
    assert set(zip(network.names, align_labels(network, gb.load_labels(labels)), strict=True)) == lines(labels)


@pytest.mark.parametrize(
    ("name", "shape", "n_links"),
    [
        ("M_PL_006.csv", (17, 61), 146),
        ("M_PL_062.csv", (456, 1044), 15_255),
        ("out.unicodelang", (254, 614), 1256),
        ("divorce.mtx", (50, 9), 225),
    ],
)
def test_files_as_published(data_dir, name, shape, n_links):
    g = gb.load_bipartite(data_dir / "as-published" / name)
    assert (gb.incidence_frame(g).shape, g.num_edges()) == (shape, n_links)


def test_pajek_is_named(data_dir):
    with pytest.raises(ValueError, match="Pajek"):
        gb.load_bipartite(data_dir / "as-published" / "Davis.paj")
