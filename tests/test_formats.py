"""Each format against its own definition, or against the program that writes it."""

import os
import subprocess
import sys
import zipfile

import graph_tool as gt
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from reading import links, pairs

import gt_backbone as gb
from gt_backbone.cli import main
from gt_backbone.graphs.align import align_features
from gt_backbone.graphs.reading import read_one_mode


class Trap:
    """Makes a folder if it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("suffix", ["gt", "graphml"])
def test_opening_a_file_runs_no_code(tmp_path, suffix, capsys):
    g, path, trace = gb.datasets.southern_women(), str(tmp_path / f"a.{suffix}"), tmp_path / "ran"
    g.gp.extra = g.new_gp("object", Trap(trace))
    g.vp.things = g.new_vp("object", vals=[{"a": 1}] * 32)
    g.save(path)
    with pytest.warns(UserWarning, match="left unread"):
        loaded = gb.load_bipartite(path)
    assert "gp.extra" in loaded.gp.read_as and "things" not in loaded.vp and loaded.num_edges() == 89
    assert main(["filter", path, "--n-surrogates", "5"]) == 0 and "vp.things" in capsys.readouterr().out
    assert not trace.exists()
    assert gt.load_graph(path).vp.things[0] == {"a": 1} and trace.exists()


@pytest.mark.parametrize("banner", ["%MatrixMarket", " %%MatrixMarket", "\n%% MatrixMarket"])
def test_matrix_market_banners(save, banner):
    assert links(gb.load_bipartite(save(f"{banner} matrix coordinate pattern general\n3 4 1\n2 3\n"))) == pairs("2-3")


def test_konect_events_follow_their_time_stamps(save):
    text = "% sym dynamic\n1 2 +1 9\n2 1 -1 5\n1 2 +1 1\n2 3 -1 7\n3 2 +1 2\n"
    assert links(gb.load_unipartite(save(text))) == pairs("1-2")


@pytest.mark.parametrize("body", ["*Edges\n1 3 2\n4 1 c Red\n", "*Matrix\n2 1\n0 0\n", "*arcslist\n1 3 4 3\n"])
def test_two_mode_pajek(save, body):
    g = gb.load_bipartite(
        save(f'*Vertices 4 2\n1 "Ann Lee" 0.1 0.2\n3 x\n{body}*Partition p\n*Vertices 4\n1\n1\n2\n2\n')
    )
    assert (list(g.vp.name), links(g)) == (["Ann Lee", "2", "x", "4"], {("Ann Lee", "x"): 2, ("Ann Lee", "4"): 1})


def unordered(weights):
    return {frozenset(map(str, pair)): weight for pair, weight in weights.items()}


WRITERS = {
    "net": nx.write_pajek,
    "edgelist": nx.write_edgelist,
    "txt": nx.write_weighted_edgelist,
    "csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "tsv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path, sep="\t", index=False),
    "parquet": lambda graph, path: nx.to_pandas_edgelist(graph).to_parquet(path),
}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("graph", [nx.les_miserables_graph(), nx.karate_club_graph()], ids=["names", "numbers"])
def test_what_networkx_and_pandas_write(tmp_path, graph, suffix):
    WRITERS[suffix](graph, tmp_path / f"a.{suffix}")
    expected = unordered(nx.get_edge_attributes(graph, "weight"))
    assert unordered(links(gb.load_unipartite(tmp_path / f"a.{suffix}"))) == expected
    assert unordered(links(gb.unipartite_graph(graph))) == expected


def test_adjacency_lists_keep_lone_vertices_and_long_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script.py", "-q"])  # networkx writes it as a comment, which looks like a link
    graph = nx.path_graph(300)
    graph.add_edges_from((299, leaf) for leaf in range(300, 900))
    graph.add_node(900)
    nx.write_adjlist(graph, tmp_path / "a.txt")
    g = gb.load_unipartite(tmp_path / "a.txt", layout="lists")
    assert (g.num_vertices(), set(unordered(links(g)))) == (901, set(unordered(dict.fromkeys(graph.edges))))


def test_a_square_matrix_whose_names_r_has_changed(save):
    g = gb.load_unipartite(save('"","Ann.Lee","X2b","Cy"\n"Ann Lee",0,1,0\n"2b",1,0,1\n"Cy",0,1,0\n'))
    assert links(g) == {("Ann Lee", "2b"): 1, ("2b", "Cy"): 1}


def test_a_two_mode_networkx_graph():
    graph = nx.davis_southern_women_graph()
    assert links(gb.bipartite_graph(graph)) == links(gb.datasets.southern_women())
    with pytest.raises(ValueError, match="no attribute 'bipartite'"):
        gb.bipartite_graph(nx.path_graph(3))


def test_parquet_of_ratings_features_and_labels(tmp_path):
    path = tmp_path / "a.parquet"
    pd.DataFrame({"userId": [1, 1], "movieId": [1, 5], "rating": [4, 2.5], "timestamp": [10**9] * 2}).to_parquet(path)
    assert links(gb.load_bipartite(path)) == {("1", "1"): 4, ("1", "5"): 2.5}
    pd.DataFrame({"id": [7, 3], "age": [31, 40]}).to_parquet(path)
    assert gb.load_features(path).age[3] == gb.load_labels(path)["3"] == 40


def test_a_formula_with_no_value_and_a_strict_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    for row in [[None, "x", "y"], ["a", 1, "=1+1"], ["b", 0, 1]]:
        book.active.append(row)
    book.save(path)
    with pytest.raises(ValueError, match="cell C2 holds a formula"):
        gb.load_bipartite(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/workbook.xml", '<workbook xmlns="http://purl.oclc.org/ooxml/spreadsheetml/main"/>')
    with pytest.raises(ValueError, match="Strict"):
        gb.load_bipartite(path)


def test_gml_entities_and_dot_sides(tmp_path):
    nx.write_gml(nx.Graph([("Málaga", 'A&B "c"')]), tmp_path / "a.gml")
    assert list(gb.load_unipartite(tmp_path / "a.gml").vp.name) == ["Málaga", 'A&B "c"']
    gb.bipartite_graph([("a", "x"), ("b", "x")]).save(str(tmp_path / "a.dot"))
    frame = gb.incidence_frame(gb.load_bipartite(tmp_path / "a.dot"))
    assert (list(frame.index), frame.index.name) == (["a", "b"], None)


def test_features_in_a_dict_and_in_bytes():
    network = read_one_mode(gb.unipartite_graph([("a", "b"), ("b", "c")]))
    assert align_features(network, {"c": ["x", "y"], "a": ["y"]}).toarray().tolist() == [[0, 1], [0, 0], [1, 1]]
    assert align_features(network, {"c": [0.5, 1], "a": [2, 2]}).tolist() == [[2, 2], [0, 0], [0.5, 1]]
    with pytest.raises(ValueError, match="layout='matrix' or layout='lists'"):
        align_features(network, {"c": [3, 1], "a": [2, 5]})
    dense = np.ones((3, 4), np.uint8)
    assert align_features(network, dense) is dense
    assert align_features(network, pd.DataFrame(dense, list("cab"))).dtype == np.uint8


def test_output_in_an_ascii_locale(save):
    path = save("source,target\né,b\nb,c\n")
    command = [sys.executable, "-m", "gt_backbone", "predict-links", path, "--max-steps", "0"]
    assert "é" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}).decode()
