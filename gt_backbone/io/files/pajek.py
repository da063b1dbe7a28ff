"""Pajek's network and project files. networkx reads neither two-mode sizes nor lists of arcs."""

import html
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gt_backbone.io.links import Links, links_among, numbered
from gt_backbone.io.numerals import is_number

_SECTION = re.compile(r"^ *\*(\w+)(.*)", re.MULTILINE)
_VERTEX = re.compile(r'\s*(\d+)\s+(?:"([^"]*)"|(\S+))')


def pajek_links(text: str, one_mode: bool) -> Links:
    sections = _network_sections(text)
    n, *first_mode = (int(word) for word in sections[0][1].split()[:2] or "0")
    if bool(first_mode) == one_mode:
        kind = "two-mode" if one_mode else "one-mode"
        raise ValueError(f"this Pajek file declares a {kind} network (*Vertices{sections[0][1]})")
    names = numbered(n, 1).to_numpy().copy()
    for vertex in filter(None, map(_VERTEX.match, sections[0][2])):
        names[_rows([vertex[1]], n)] = html.unescape(vertex[2] or vertex[3] or vertex[1])

    ends: list[Any] = []
    weights: list[Any] = []
    is_edge: list[bool] = []
    for kind, _, lines in sections[1:]:
        rows = [re.sub(r"^\s*\d+:", "", line).split() for line in lines]  # "1:" is the number of a relation
        if kind == "matrix":
            n_rows = first_mode[0] if first_mode else n
            matrix = np.array([cell for row in rows for cell in row], float).reshape(n_rows, n - sum(first_mode))
            ends += (np.argwhere(matrix) + np.array([1, 1 + sum(first_mode)])).tolist()
            weights += matrix[matrix != 0].tolist()
        elif kind.endswith("list"):
            ends += [(row[0], other) for row in rows for other in row[1:]]
            weights += [1] * (len(ends) - len(weights))
        elif any(len(row) < 2 for row in rows):
            raise ValueError(f"a line under *{kind.capitalize()} has fewer than two vertices")
        else:
            ends += [row[:2] for row in rows]
            weights += [row[2] if len(row) > 2 and is_number(row[2]) else 1 for row in rows]
        is_edge += [kind.startswith("edges")] * (len(ends) - len(is_edge))
    values, is_b = np.array(weights, float), np.arange(n) >= first_mode[0] if first_mode else None
    pairs, index = _rows(ends, n).reshape(-1, 2), pd.Index(names, dtype=object)
    links = links_among(index, pairs, None if (values == 1).all() else values, is_b)
    return replace(links, is_two_way=np.array(is_edge, bool)).noting("Pajek")


def _network_sections(text: str) -> list[tuple[str, str, list[str]]]:
    """The kind, the rest of the first line and the other lines of *Vertices, and of the sections of links after it."""
    parts = _SECTION.split(text)[1:]
    kinds = [kind.casefold() for kind in parts[::3]]
    with_links = [i for i, kind in enumerate(kinds) if kind in ("edges", "arcs", "edgeslist", "arcslist", "matrix")]
    starts = [i - 1 for i in with_links if i - 1 not in with_links]
    if len(starts) != 1 or kinds[starts[0]] != "vertices":
        raise ValueError(
            f"a Pajek file must hold one network, with *Vertices and then its links; this holds {len(starts)}"
        )
    bodies = [[line for line in part.split("\n") if line.strip()[:1] not in ("", "%")] for part in parts[2::3]]
    return [(kinds[i], parts[3 * i + 1], bodies[i]) for i in starts + with_links]


def _rows(numbers: list[Any], n: int) -> np.ndarray:
    rows = np.array(numbers, dtype=np.int64) - 1
    if len(outside := rows[(rows < 0) | (rows >= n)]):
        raise ValueError(f"vertex {outside[0] + 1} is not among the {n:,} that the file declares")
    return rows
