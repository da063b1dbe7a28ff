"""Files as users save them give the clean file's graph, or a message with the option that settles them."""

import csv
import gzip

import graph_tool as gt
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from reading import links, pairs

import gt_backbone as gb

EDGES = "plant,insect,visits\nRosa canina,Apis,3\nRosa canina,Épeolus sp,1\nSalix,Apis,2.5\nThymus,Bombus,1200\n"
MATRIX = ",Apis,Épeolus sp,Bombus\nRosa canina,3,1,0\nSalix,2.5,0,0\nThymus,0,0,1200\n"
LINKS = {
    ("Rosa canina", "Apis"): 3,
    ("Rosa canina", "Épeolus sp"): 1,
    ("Salix", "Apis"): 2.5,
    ("Thymus", "Bombus"): 1200,
}


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


VARIANTS = {
    "as it is": str,
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace("2.5", "2,5").replace("1200", "1.200"),
    "CRLF and BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "stray spaces": lambda text: text.replace(",", " , "),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "full-width letters": lambda text: text.replace("Apis", "\uff21pis", 1),
    "long cells": lambda text: text.replace("Salix", "Salix" + "\xa0" * 20),
    "split accents": lambda text: text.replace("É", "E\u0301"),
    "quotes": each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(","))),
    "quotes and spaces": each_line(lambda line: " ".join(f'"{cell}"' for cell in line.split(","))),
    "blank lines": lambda text: "\n" + text.replace("\nSalix", "\n  \n,,\nSalix") + "\n,,\n",
    "comments": lambda text: "# it's \"ours\n" + text.replace("\nSalix", "\n% a, b, c\nSalix"),
    "title": lambda text: "Survey of 2020,,\n,,\n" + text,
    "export details": lambda text: "Exported,May\nSite,Hill\n\n" + text,
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "blank columns around": each_line(lambda line: f",{line},,"),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("text", [EDGES, MATRIX], ids=["edges", "matrix"])
def test_ordinary_variants(save, text, variant):
    assert links(gb.load_bipartite(save(VARIANTS[variant](text)))) == LINKS


def test_a_line_longer_than_the_csv_module_takes_as_one_field(save):
    names = [f"{i:0200}x" for i in range(1000)]
    g = gb.load_bipartite(save("," + ",".join(names) + "\na" + ",1" * 1000))
    assert list(g.vp.name) == ["a", *names]


def test_gzip_in_capitals(save):
    assert links(gb.load_bipartite(save(gzip.compress(EDGES.encode()), "A.CSV.GZ"))) == LINKS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("plant,insect\na,x\nb,y\n", "a-x b-y"),
        ("Source\tTarget\n1\t2\n3\t4\n", "1-2 3-4"),
        ("userId movieId\n1 1\n1 2\n", "1-1 1-2"),
        ("Pflanze,Insekt\np1,i1\np2,i2\n", "p1-i1 p2-i2"),
        ("node1,node2\nann,bob\ncy,dee\n", "ann-bob cy-dee"),
        ("node1,node2\nnode3,node4\n", "node1-node2 node3-node4"),
        ("0,1\nann,bob\ncy,dee\n", "ann-bob cy-dee"),
        ("source,target\n1.0,2\n3.0,2\n", "1-2 3-2"),
        ("0,1\n2,3\n", "0-1 2-3"),
        ("rose,bee\nlily,bee\n", "rose-bee lily-bee"),
        ("id,source,target\n1,5,6\n2,5,7\n", "5-6 5-7"),
        ("person,club\nann,golf\nbob,chess\n", "ann-golf bob-chess"),
        ("plant,insect\na,x\nplant,insect\nb,y\n", "a-x b-y"),
        ("NA,null\n007,1e3\n7,1000\nNA,nan\n", "NA-null 007-1e3 7-1000 NA-nan"),
        (",source,target\n0,5,7\n1,5,8\n", "5-7 5-8"),
        ('"","Pflanze","Insekt"\n"1","a","x"\n"2","b","y"\n', "a-x b-y"),
        ('"plant" "insect"\n"1" "a" "x"\n"2" "b" "y"\n', "a-x b-y"),
        ("#source,target\n1,2\n1,3\n", "1-2 1-3"),
        ("1 2 {}\n1 3 {'colour': 3}\n", "1-2 1-3"),
        ("Group,,Other\nplant,insect,notes\na,x,\nb,y,seen\n", "a-x b-y"),
        ("Date:,2020\nplant,insect\na,x\n", "a-x"),
        ("x:,a\ny,a\n", "x:-a y-a"),
        ("1 2\t1\n1 3\t1\n", "1-2 1-3"),
        ("source,target,weight\n0,1,1\n1,0,1\n", "0-1 1-0"),
        ("site,2019,2020\na,1,0\nb,0,1\n", "a-2019 b-2020"),
        ("1,0,1\n0,1,0\n", "0-0 0-2 1-1"),
        ("x,y,z\n1,0,1\n1,1,0\n", "0-x 0-z 1-x 1-y"),
        ("plant,x,y\na,1,\nb,,1\n", "a-x b-y"),
        ("plant,x,y\na,TRUE,FALSE\nb,FALSE,TRUE\n", "a-x b-y"),
        (",1,2\n1,1,0\n2,1,1\n", "1-1 2-1 2-2"),
        ('"x" "y"\n"a" 1 0\n"b" 0 1\n', "a-x b-y"),
        (",x,y,z\na,1,0,0\nb,0,1,1\nc,1,1,1\n", "a-x b-y b-z c-x c-y c-z"),
    ],
)
def test_read_without_options(save, text, expected):
    assert links(gb.load_bipartite(save(text))) == pairs(expected)


@pytest.mark.parametrize(
    ("text", "option", "expected"),
    [
        ("rose,bee\nlily,moth\n", {"header": False}, "rose-bee lily-moth"),
        ("Pflanze,Tier\nlily,moth\n", {"header": True}, "lily-moth"),
        ("plant,insect\nrose,insect\n", {"header": True}, "rose-insect"),
        ("plant,insect,n\na,x,1\na,y,0\n", {"weight": "N"}, "a-x"),
        ("plant,insect,n\na,x,1\na,y,0\n", {"weight": False}, "a-x a-y"),
        ("plant,insect,seen\na,x,yes\na,y,no\n", {"weight": "seen"}, "a-x"),
        ("plant;insect;n\na;x;1,0\na;y;0,0\n", {"weight": 2}, "a-x"),
        ("plant,insect,n\na,x,1\na,y,NA\n", {"na_as_zero": True}, "a-x"),
        ("plant,insect,n\na,x,1\na,y,-1\n", {"min_weight": 0}, "a-x"),
        ("year,plant,insect\n2020,a,x\n2020,a,y\n", {"columns": ["Plant", 2]}, "a-x a-y"),
        ("id,user,item\n1,5,6\n2,5,7\n", {"columns": [1, 2]}, "5-6 5-7"),
        ("plant,bee\nlily,bee\n", {"header": False}, "plant-bee lily-bee"),
        ("teacher,pupil\nAnn,pupil\nBob,Cy\n", {"header": True}, "Ann-pupil Bob-Cy"),
        ("Exported,May\nplant,insect\na,x\n", {"skip": 1}, "a-x"),
        ("0,1,2\n5,6,1\n5,7,1\n", {"header": True}, "5-6 5-7"),
        ('plant,insect,n\na,x,"1,000"\n', {"decimal": ","}, "a-x"),
        ("plant,insect\na,x\nTotal,1\n", {"totals": True}, "a-x"),
        ("a,x\n#b,x\n", {"comments": False}, "a-x #b-x"),
        ("a,x\n#b,x\nc,x\n", {"comments": True}, "a-x c-x"),
        ("a;b,x\na;b,y\n", {"separator": ","}, "a;b-x a;b-y"),
        ("Bogen,x,y\na,7,1\nb,8,1\n", {"layout": "edges"}, "a-7 b-8"),
        ("1 0 0 0 0\n1 1 0 0 2\n", {"layout": "matrix", "min_weight": 3}, ""),
        (",x,y\na,1,NA\nb,,1\n", {"na_as_zero": True}, "a-x b-y"),
        (",x,y,Sum\na,1,0,1\nb,1,1,2\nTotal,2,1,3\n", {"totals": True}, "a-x b-x b-y"),
        (",x,y\na,1,0\nb,1,1\nalle,2,1\n", {"totals": True}, "a-x b-x b-y"),
        (",x,total\na,1,0\nb,0,1\n", {"totals": False}, "a-x b-total"),
        ("Nr,x,y\n12,1,0\n5,0,1\n", {"row_names": True}, "12-x 5-y"),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(save, text, option, expected):
    with pytest.raises(ValueError, match=f"network.csv: .*{next(iter(option))}="):
        gb.load_bipartite(save(text))
    assert links(gb.load_bipartite(save(text), **option)) == pairs(expected)


MARKET = "%%MatrixMarket matrix coordinate pattern general\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("plant,insect\n", "no rows"),
        ("rose,\nrose,bee\nrose,fly\n", "line 1: column 1 is empty"),
        ("Exported,2020\nplant,insect\na,x\n", "line 2.*header"),
        ("rose\nlily\n", "one column"),
        ("plant,insect\na,x\n\nb,\n", "line 4: column 'insect' is empty"),
        ("plant,insect\nRosa, sp.,x\nb,y\n", "line 2.*more cells"),
        ("plant,insect\n" + "a,x\n" * 300 + "Rosa, sp.,x\n", "line 302"),
        ("Rosa canina Apis mellifera\nRosa canina Bombus sp\n", "quotes"),
        ('plant,insect\n"a,x\nb,y\n', "quote"),
        ('plant,insect\n"a,x\n"b,y\n', "quote"),
        ("plant,insect\n(name),(name)\na,x\n", "second header"),
        ('plant,insect,n\na,x,"1,200"\na,y,3\nb,y,4\n', "line 2.*'1,200'"),
        (",x,y\na,1,0\na,0,1\n", "more than one row.*'a'"),
        (",x,y\na,1,0\n,0,1\n", "line 3.*no name"),
        (",x,y\na,1,0\nb,0,1,1\n", "line 3.*no name"),
        ('"" x y\na 1 0\nb 1\n', "line 3.*shorter"),
        (",x,y\na,1,#REF!\nb,0,1\n", "line 2: column 'y' holds '#REF!'"),
        ('{"nodes": [1, 2],\n"links": [1, 2]}', "JSON"),
        ("*Vertices 2\n*Edges\n1 2\n", "declares a one-mode"),
        ("*Vertices 2 1\n*Edges\n1 3\n", "vertex 3 is not among"),
        ("*Vertices 3 1\n*Edges\n2 3\n", "not bipartite"),
        ("*Vertices 2 1\n*Edges\n1 2\n" * 2, "holds 2"),
        (MARKET + "1000000000 5 1\n1 1\n", "limit"),
        (MARKET + "5 5 100000\n1 1\n", "too short"),
        (MARKET + "5 5 3\n1 1\n", "(?i)truncated"),
        ("% bip unweighted\n% 1 1000000000 5\n1 1\n", "limit"),
        ("% sym unweighted\n1 2\n", "one-mode"),
    ],
)
def test_bad_files_name_the_cause(save, text, cause):
    with pytest.raises(ValueError, match=cause):
        gb.load_bipartite(save(text))


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.bz2", "a.csv.xz", "a.xlsx", "a.gt", "a.graphml"])
def test_a_file_that_is_not_what_its_name_says(save, name):
    with pytest.raises(ValueError, match=name):
        gb.load_bipartite(save(EDGES, name))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding(save, encoding):
    path = save(EDGES.encode(encoding))
    with pytest.raises(ValueError, match="encoding="):
        gb.load_bipartite(path)
    assert links(gb.load_bipartite(path, encoding=encoding)) == LINKS


@pytest.mark.parametrize("option", [{"sheet": 1}, {"side": "kind"}, {"header": 0}, {"columns": ["plant", "x"]}])
def test_an_option_that_cannot_apply_is_refused(save, option):
    with pytest.raises(ValueError, match=next(iter(option))[:6]):
        gb.load_bipartite(save(EDGES), **option)


def test_the_graph_says_how_it_was_read(save):
    g = gb.load_bipartite(save(EDGES + "Salix,Apis,1\n"), min_weight=3.5)
    assert links(g) == {("Salix", "Apis"): 3.5, ("Thymus", "Bombus"): 1200}
    assert list(g.gp.side_names) == ["plant", "insect"]
    for fact in ("comma", "header on line 1", "edge list", "'visits'", "1 repeated", "2 links below"):
        assert fact in g.gp.read_as


NAMES = st.text("aZ07e.é#=,;'\" 植", min_size=1, max_size=5).filter(lambda x: x == x.strip() and x[0] != "'")


@given(st.lists(st.tuples(NAMES, NAMES), min_size=1, max_size=12), st.sampled_from(",;\t "), st.booleans())
def test_any_names_survive(tmp_path_factory, rows, separator, header):
    path = tmp_path_factory.mktemp("names") / "a.txt"
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter=separator, quoting=csv.QUOTE_ALL)
        writer.writerows([("plant", "insect")] * header + rows)
    g = gb.load_bipartite(path, header=None if header else False, separator=separator)
    assert set(links(g)) == set(rows)
    assert g.num_vertices() == len({a for a, _ in rows}) + len({b for _, b in rows})


def test_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    book.active.append(["About this survey"])
    visits = book.create_sheet("Visits")
    for row in [["Survey"], [], ["plant", "insect"], ["007", 12], ["NA", 12.0], [" b ", 1.5]]:
        visits.append(row)
    book.save(path)
    assert links(gb.load_bipartite(path)) == pairs("007-12 NA-12 b-1.5")

    table = book.create_sheet("Matrix")
    for row in [[None, "x", "y"], ["a", 1, None], ["b", 0, True]]:
        table.append(row)
    book.save(path)
    with pytest.raises(ValueError, match=r"'Matrix'.*sheet="):
        gb.load_bipartite(path)
    for sheet in ("matrix", 2):
        assert links(gb.load_bipartite(path, sheet=sheet)) == pairs("a-x b-y")


@pytest.mark.parametrize("dense", [False, True])
def test_matrix_market(tmp_path, dense):
    matrix = np.array([[0, 2.5, 0], [1, 0, 0]])
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix if dense else sp.coo_matrix(matrix))
    g = gb.load_bipartite(tmp_path / "a.mtx")
    assert links(g) == {("1", "2"): 2.5, ("2", "1"): 1}
    assert g.num_vertices() == 5


def test_konect_keeps_every_line(save):
    g = gb.load_bipartite(save("% bip signed\n% 3 2 2\n1 1\t0 999\n1\t2 -1 999 \n2 1 4 999\n", "out.a"))
    assert links(g) == {("1", "1"): 0, ("1", "2"): -1, ("2", "1"): 4}


@pytest.mark.parametrize("suffix", ["gt", "gt.gz", "graphml", "gml", "dot"])
def test_graph_files(tmp_path, suffix):
    g = gt.Graph([(0, 1), (2, 1)], directed=False)
    g.vp["name"] = g.new_vp("string", vals=["a", "x", "b"])
    g.vp["kind"] = g.new_vp("string", vals=["bee", "plant", "bee"])
    path = tmp_path / f"a.{suffix}"
    g.save(str(path))
    with pytest.raises(ValueError, match=r"side=.*'kind'"):
        gb.load_bipartite(path)
    with pytest.raises(ValueError, match="two values"):
        gb.load_bipartite(path, side="name")
    frame = gb.incidence_frame(gb.load_bipartite(path, side="kind"))
    assert (list(frame.index), list(frame.columns), frame.columns.name) == (["a", "b"], ["x"], "plant")


@pytest.mark.parametrize("names", [["plant", "insect"], ["plant (wild)", "insect (adult)"]])
def test_side_names_survive_graphml(tmp_path, names):
    g, path = gb.bipartite_graph(pd.DataFrame([["a", "x"]], columns=names)), str(tmp_path / "a.graphml")
    for _ in range(2):
        g.save(path)
        g = gt.load_graph(path)
        assert [axis.name for axis in gb.incidence_frame(g).axes] == names


def test_one_mode_files(save):
    g = gb.load_unipartite(save("source,target\nbob,ann\nann,bob\nann,cy\n"))
    assert (list(g.vp.name), links(g)) == (["bob", "ann", "cy"], pairs("bob-ann ann-cy"))
    assert links(gb.load_unipartite(save("ann,bob\nbob,cy\n"))) == pairs("ann-bob bob-cy")
    g = gb.load_unipartite(save(",c,b,a\na,0,2,0\nb,0,0,2\nc,0,0,0\n"))
    assert (list(g.vp.name), links(g)) == (["a", "b", "c"], {("a", "b"): 2})
    with pytest.raises(ValueError, match="same names"):
        gb.load_unipartite(save(MATRIX))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("7\t1\n7\t0\n3\t1\n7\t1\n", {"3": [0, 1], "7": [1, 1]}),
        ("node,feature,value\na,x,-1.5\na,y,2\nb,y,3\n", {"a": [-1.5, 2], "b": [0, 3]}),
        ("0,5,2\n0,7,1\n1,5,1\n", {"0": [2, 1], "1": [1, 0]}),
        ("id,mass,wing\n7,2,0\n3,-1,5\n", {"7": [2, 0], "3": [-1, 5]}),
        ("name,age\nann,31\nbob,40\n", {"ann": [31], "bob": [40]}),
        ("ann 0.5 0.25\nbob 0 1\n", {"ann": [0.5, 0.25], "bob": [0, 1]}),
        ("mass,wing\n0.5,2\n1.5,3\n", {"0": [0.5, 2], "1": [1.5, 3]}),
    ],
)
def test_features(save, text, expected):
    frame = gb.load_features(save(text))
    assert dict(zip(frame.index, frame.to_numpy().tolist(), strict=True)) == expected


def test_features_that_are_words_are_refused(save):
    with pytest.raises(ValueError, match="'red'"):
        gb.load_features(save("id,colour,size\na,red,1\nb,blue,2\n"))


def test_labels(save):
    assert gb.load_labels(save("0\t4\n1\t5\n")).to_dict() == {"0": 4, "1": 5}
    assert gb.load_labels(save("id,mass\na,1.5\nb,NA\nc,\n")).fillna(0).tolist() == [1.5, 0, 0]
    assert gb.load_labels(save("id,code\na,01\nb,2\n")).tolist() == ["01", "2"]
    table = save("name,age,club\nann,31,red\nbob,40,\n")
    with pytest.raises(ValueError, match=r"'age' \('31'\).*columns="):
        gb.load_labels(table)
    assert gb.load_labels(table, columns=["name", "club"]).to_dict() == {"ann": "red", "bob": None}
    with pytest.raises(ValueError, match="more than one label for 'a'"):
        gb.load_labels(save("a,x\nb,x\na,y\n"))
