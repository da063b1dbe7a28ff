"""What the tests of files share."""


def links(g):
    weights = g.ep.get("weight")
    return {(g.vp.name[e.source()], g.vp.name[e.target()]): weights[e] if weights else 1 for e in g.edges()}


def pairs(text):
    return {tuple(pair.split("-")): 1 for pair in text.split()}
