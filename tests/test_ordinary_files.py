"""Tables that have another reading than the first that comes to mind: each loads right or asks, never wrong."""

import ast
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import links, pairs

import gt_backbone as gb

FILES = Path(__file__).parent / "ordinary_files"
TWO, ONE = gb.load_bipartite, gb.load_unipartite
VISITS = ["Rosa-Apis", "Rosa-Bombus", "Salvia-Apis", "Salvia-Eristalis", "Bellis-Bombus"]


def weighted(names, weights):
    return dict(zip(pairs(" ".join(names)), weights, strict=True))


def advice(load, path):
    """The first option that the error spells out."""
    with pytest.raises(ValueError) as error:
        load(path)
    name, value = re.search(r"(\w+)=(\(.*?\)|'.*?'|True|False|\d+)", str(error.value)).groups()
    return {name: ast.literal_eval(value)}


@pytest.mark.parametrize(
    ("name", "load", "expected"),
    [
        ("source_type_target.csv", ONE, pairs("TP53-MDM2 TP53-EP300 MDM2-EP300")),
        ("gephi.csv", ONE, weighted(["Ann-Bob", "Bob-Cy", "Cy-Ann"], [2, 1, 4])),
        ("german_year.csv", TWO, pairs(" ".join(VISITS))),
        ("weight_named_like_a_date.csv", TWO, weighted(["Ann-red", "Bob-red", "Bob-blue", "Cy-blue"], [3, 1, 2, 4])),
        ("adjacency_from_r.csv", ONE, pairs("1-2 1-3 2-3 3-4")),
        ("adjacency_from_pandas.csv", ONE, pairs("0-1 0-2 1-2 2-3 3-4")),
        ("from_networkx.edgelist", ONE, weighted(["0-1", "1-2", "2-3", "0-3"], [4, 5, 1, 2])),
        ("one_percent_sign.mtx", TWO, weighted(["1-1", "1-2", "2-2", "2-3", "3-1"], [1, 2, 1, 4, 1])),
        ("out.removed_link", TWO, pairs("1-2 2-2")),
    ],
)
def test_read_with_no_option(name, load, expected):
    assert links(load(FILES / name)) == expected


def test_a_matrix_whose_titles_sound_like_names():
    g = TWO(FILES / "matrix_of_habitats.csv")
    assert (gb.incidence_frame(g).shape, g.num_edges()) == ((3, 4), 12)


@pytest.mark.parametrize(
    ("name", "load", "expected"),
    [
        ("survey.csv", TWO, weighted(VISITS, [3, 1, 5, 2, 4])),
        ("survey_with_ids.csv", TWO, pairs(" ".join(VISITS))),
        ("chinese_header.csv", TWO, pairs("甲-红 甲-西 乙-红")),
        ("memberships_wide.csv", TWO, pairs("Ann-chess Ann-tennis Ann-golf Bob-chess Bob-rowing Cy-tennis")),
        ("adjacency_list.txt", ONE, pairs("1-2 1-3 1-4 2-3 2-5 3-6 4-5 4-6 5-6")),
    ],
)
def test_following_the_advice_gives_the_right_graph(name, load, expected):
    options = advice(load, FILES / name)
    assert links(load(FILES / name, **{"layout": "lists"} if "list" in name else options)) == expected


@pytest.mark.parametrize("name", ["matrix_with_remarks.csv", "thousands_points.csv"])
def test_following_the_advice_gives_the_right_matrix(name):
    frame = gb.incidence_frame(TWO(FILES / name, **advice(TWO, FILES / name)))
    assert frame.to_numpy().tolist() == [[12, 3, 0, 0, 1], [1500, 0, 2, 0, 0], [0, 7, 0, 1, 5], [0, 0, 4, 2, 0]]


def test_names_with_spaces():
    path = FILES / "names_with_spaces.txt"
    assert links(TWO(path, **advice(TWO, path))).keys() >= {("Ann", "Event 1"), ("Bob", "Event 3")}


def test_a_file_that_is_cut_short():
    with pytest.raises(ValueError, match="1,000 lines, and has 3"):
        TWO(FILES / "out.cut_short")


def test_a_row_of_abundances_as_web_of_life_writes_it(save):
    path = save('"","x","y"\nAbundance",2,67\n"a",0,20\n"b",3,0\n')
    assert links(TWO(path, **advice(TWO, path))) == {("a", "y"): 20, ("b", "x"): 3}


def test_features():
    assert gb.load_features(FILES / "features_one_number.csv").level.tolist() == [3, 5, 1, 3]
    assert gb.load_features(FILES / "features_with_row_numbers.csv").loc["2"].to_dict() == {"age": 35, "height": 180}
    table = gb.load_features(FILES / "features.json")
    assert table.to_numpy().tolist() == [[0, 1, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0], [1, 0, 1, 1]]


def test_header_false_keeps_every_row_of_two_names(save):
    assert links(TWO(save("a,x\nb,y\n\nplant,insect\nc,z\n"), header=False)) == pairs("a-x b-y plant-insect c-z")


def test_visits_add_up_within_each_stratum(save):
    path = save("site,plant,insect\nN,a,x\nN,a,x\nS,a,x\nS,b,x\n")
    assert links(TWO(path, columns=("plant", "insect"))) == {("a", "x"): 3, ("b", "x"): 1}
    for g in (TWO(path, strata="site"), gb.bipartite_graph(pd.read_csv(path), strata="site")):
        assert [(g.vp.name[e.source()], g.ep.stratum[e], g.ep.weight[e]) for e in g.edges()] == [
            ("a", "N", 2),
            ("a", "S", 1),
            ("b", "S", 1),
        ]


EXTRAS = {
    "site": ["North", "South"],
    "Beobachter": ["Kim", "Lee", "Max"],
    "date": ["2021-05-01", "2021-06-11"],
    "Jahr": [2019, 2021],
    "count": [1, 2, 5, 11],
    "Messung": [3, 14, 25],
    "obs_id": None,
}


@given(
    st.sampled_from(
        [("plant", "insect"), ("source", "target"), ("Pflanze", "Tier"), ("userId", "movieId"), ("u", "v")]
    ),
    st.lists(st.sampled_from(list(EXTRAS)), unique=True, max_size=4),
    st.sampled_from([("{}", "{}"), ("p{}", "i{}"), ("Rosa {}x", "{}")]),
    st.sampled_from(",;\t"),
    st.integers(0, 10**6),
)
@settings(max_examples=400)
def test_shuffled_and_extra_columns_load_right_or_are_refused(tmp_path_factory, titles, extras, forms, separator, seed):
    rng = np.random.default_rng(seed)
    ends = rng.integers(1, rng.integers(4, 40), (rng.integers(6, 60), 2))
    frame = pd.DataFrame(
        {title: list(map(form.format, ids)) for title, form, ids in zip(titles, forms, ends.T, strict=True)}
    )
    expected = set(map(frozenset, frame.to_numpy().tolist()))
    for title in extras:
        frame[title] = rng.choice(EXTRAS[title], len(frame)) if EXTRAS[title] else np.arange(len(frame))
    path = tmp_path_factory.mktemp("shuffled") / "a.csv"
    frame[rng.permutation(frame.columns)].to_csv(path, sep=separator, index=False)
    try:
        g = TWO(path)
    except ValueError as error:
        assert re.search("(columns|header|layout|row_names)=", str(error))
        g = TWO(path, columns=titles)
    assert set(map(frozenset, links(g))) == expected
