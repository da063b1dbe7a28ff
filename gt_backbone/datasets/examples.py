"""The example networks."""

import pandas as pd
from graph_tool import Graph

from gt_backbone.io.convert import bipartite_graph


def languages() -> Graph:
    """Territories (side A) and the languages spoken in them (side B).

    The data are the territory-language table of the Unicode Common Locale Data Repository (CLDR,
    Unicode License), as the Babel package carries it. Sizes follow Babel's CLDR release: about 250
    territories, 700 languages and 1500 links.

    Returns
    -------
    Graph
        With CLDR's codes in ``vp.name``, English names in ``vp.label``, and ``vp.side``.

    Examples
    --------
    >>> g = languages()
    >>> names = list(g.vp.name)
    >>> sorted(g.vp.label[v] for v in g.vertex(names.index("AD")).all_neighbors())
    ['Catalan', 'French', 'Spanish']
    """
    from babel.core import Locale, get_cldr_version, get_global

    spoken = get_global("territory_languages")
    pairs = [(territory, language) for territory in sorted(spoken) for language in sorted(spoken[territory])]
    g = bipartite_graph(pd.DataFrame(pairs, columns=["territory", "language"]))
    english = Locale("en")
    labels = [
        (english.languages if is_language else english.territories).get(code, code)
        for code, is_language in zip(g.vp.name, g.vp.side, strict=True)
    ]
    g.vp["label"] = g.new_vp("string", vals=labels)
    g.gp["read_as"] = f"territories and languages of Unicode CLDR {get_cldr_version()}"
    return g


def southern_women() -> Graph:
    """18 women (side A) and the 14 social events (side B) that they attended.

    The data are from A. Davis, B. B. Gardner and M. R. Gardner, *Deep South* (University of Chicago
    Press, 1941), as NetworkX carries them.

    Returns
    -------
    Graph
        With ``vp.name`` and ``vp.side``.

    Examples
    --------
    >>> g = southern_women()
    >>> g.num_vertices(), g.num_edges()
    (32, 89)
    """
    import networkx

    source = networkx.davis_southern_women_graph()
    women, events = (
        pd.Index(source.graph["top"], name="woman"),
        pd.Index(source.graph["bottom"], name="event"),
    )
    attended = [[source.has_edge(woman, event) for event in events] for woman in women]
    g = bipartite_graph(pd.DataFrame(attended, women, events))
    g.gp["read_as"] = "the Southern Women of Davis, Gardner and Gardner (1941)"
    return g
