"""The links that a test keeps."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from graph_tool import Graph

from gt_backbone.backbone.corrections import corrected_level, require_level
from gt_backbone.backbone.pairs.census import Census
from gt_backbone.graphs.copies import vertices_alone
from gt_backbone.graphs.entries import edge_values
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import LINK_BACKBONE_RECORD
from gt_backbone.graphs.result import Summarised
from gt_backbone.graphs.storage import FORMAT_VERSION

_COLUMNS = {"weight": "double", "expected": "double", "pvalue": "double", "sign": "int32_t"}


@dataclass(frozen=True, eq=False)
class Listed:
    """Tests with a row for each pair. A reopened result has only those that it ``kept_at`` an alpha and correction."""

    ends: np.ndarray
    table: dict[str, np.ndarray]
    n_tests: int
    kept_at: tuple[float, str | None] | None = None

    def pairs(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.ends[kept], kept

    def holds_all_for(self, alpha: float, correction: str | None) -> bool:
        if self.kept_at is None or len(self.ends) == self.n_tests:
            return True
        level = corrected_level(self.table["pvalue"], *self.kept_at, self.n_tests)
        is_stricter = correction == self.kept_at[1] and alpha <= self.kept_at[0]
        return is_stricter or alpha / (self.n_tests if correction == "bonferroni" else 1) <= level


def _digest(ends: np.ndarray, pvalues: np.ndarray) -> str:
    return hashlib.sha256(ends.astype("<i4").tobytes() + pvalues.astype("<f8").tobytes()).hexdigest()


@dataclass(frozen=True, eq=False, repr=False)
class LinkBackbone(Summarised):
    """The links that `projection_backbone` or `disparity_backbone` keeps.

    Attributes
    ----------
    method : {"projection", "disparity"}
    alpha, correction, signed
        The settings.
    """

    method: str
    alpha: float
    correction: str | None
    signed: bool
    _title: str
    _notes: tuple[str, ...]
    _vertices: Graph
    _tests: Census | Listed
    _ends: np.ndarray
    _rows: np.ndarray  # in the tests' table

    @classmethod
    def of(
        cls,
        vertices: Graph,
        tests: Census | Listed,
        alpha: float,
        correction: str | None,
        method: str,
        title: str,
        notes: tuple[str, ...],
        signed: bool = False,
    ) -> "LinkBackbone":
        """:meta private:"""
        pvalues = tests.table["pvalue"]
        level = corrected_level(pvalues, alpha, correction, tests.n_tests, tests.table.get("repeats"))
        ends, rows = tests.pairs(np.flatnonzero(pvalues <= level))
        order = np.argsort(ends[:, 0].astype(np.int64) << 32 | ends[:, 1])
        return cls(
            method, alpha, correction, bool(signed), title, tuple(notes), vertices, tests, ends[order], rows[order]
        )

    def _column(self, name: str) -> np.ndarray:
        return self._tests.table[name][self._rows]

    def at(self, alpha: float, correction: str | None = "same") -> "LinkBackbone":
        """The same test at another level, with no new sampling.

        Parameters
        ----------
        alpha : float
        correction : {"same", None, "fdr", "bonferroni"}

        Examples
        --------
        >>> pairs = gb.projection_backbone(gb.datasets.languages(), rng=1)
        >>> len(pairs.at(0.05, None).to_frame()) > len(pairs.to_frame())
        True
        """
        correction = self.correction if correction == "same" else correction
        alpha, tests = require_level(alpha, correction), self._tests
        if isinstance(tests, Listed) and not tests.holds_all_for(alpha, correction):
            raise ValueError(
                "this result was reopened from a graph, which has only the links that were kept: "
                "for a looser level run the test again, or pickle the result"
            )
        return self.of(self._vertices, tests, alpha, correction, self.method, self._title, self._notes, self.signed)

    def to_frame(self) -> pd.DataFrame:
        """A row for each kept link, the smallest p-value first.

        ``source`` and ``target`` are names, or indices if the graph has none. A projection's ``weight`` is the number
        of shared neighbours. ``pvalue`` is unadjusted, and ``sign`` is -1 where the weight is too low.
        """
        names = np.asarray(Network.of_vertices(self._vertices).names)[self._ends.T]
        frame = pd.DataFrame({"source": names[0], "target": names[1]} | {name: self._column(name) for name in _COLUMNS})
        return frame.sort_values("pvalue", kind="stable", ignore_index=True)

    def summary(self) -> pd.Series:
        """The settings and the counts, as one row of a table of networks."""
        settings = {"method": self.method, "alpha": self.alpha, "correction": self.correction, "signed": self.signed}
        negative, linked = int((self._column("sign") < 0).sum()), int(np.count_nonzero(np.bincount(self._ends.ravel())))
        counts = {"vertices": self._vertices.num_vertices(), "linked": linked, "tested": self._tests.n_tests}
        counts |= {"kept": len(self._ends), "positive": len(self._ends) - negative, "negative": negative}
        return pd.Series(settings | counts, dtype=object)

    def __str__(self) -> str:
        row, what = self.summary(), "pairs" if self.method == "projection" else "links"
        kept = f"kept {row.kept:,} of {row.tested:,} {what}, among {row.linked:,} of {row.vertices:,} vertices"
        kept += f": {row.positive:,} share more than expected, and {row.negative:,} fewer" * self.signed
        level = f"alpha {self.alpha:g}, {self.correction or 'no'} correction" + ", two-sided" * self.signed
        return "\n  ".join([self._title, kept, level, *self._notes])

    def to_graph(self) -> Graph:
        """The kept links as a new graph, which `from_graph` reopens, also from a file.

        It has every tested vertex with its name and other maps, and the edge maps ``weight``, ``expected``, ``pvalue``
        and ``sign``. `embed` and the predictor leave out links of negative sign.

        Examples
        --------
        >>> g = gb.projection_backbone(gb.datasets.languages(), rng=1).to_graph()
        >>> len(gb.LinkBackbone.from_graph(g).to_frame()) == g.num_edges()
        True
        """
        g = self._vertices.copy()
        g.add_edge_list(self._ends.astype(np.int64))
        for name, kind in _COLUMNS.items():
            g.ep[name] = g.new_ep(kind)
            g.ep[name].a = self._column(name)
        record: dict[str, Any] = {name: getattr(self, name) for name in ("method", "alpha", "correction", "signed")}
        record |= {"title": self._title, "notes": self._notes, "n_tests": self._tests.n_tests}
        record |= {"format": FORMAT_VERSION, "digest": _digest(self._ends, self._column("pvalue"))}
        g.gp[LINK_BACKBONE_RECORD] = g.new_gp("string", json.dumps(record))
        return g

    @classmethod
    def from_graph(cls, g: Graph) -> "LinkBackbone":
        """Reopen what `to_graph` made. `at` can then only be stricter. It fails if the links have changed."""
        if LINK_BACKBONE_RECORD not in g.gp:
            raise ValueError("the graph holds no link backbone: it must come from to_graph()")
        record = json.loads(g.gp[LINK_BACKBONE_RECORD])
        if (version := record.pop("format")) > FORMAT_VERSION:
            raise ValueError(f"the link backbone is stored in format {version}: upgrade gt_backbone")
        ends = g.get_edges().reshape(-1, 2).astype(np.int32)
        ends = ends if g.is_directed() else np.sort(ends, axis=1)
        order = np.lexsort(ends.T[::-1])
        # GraphML keeps no edge maps where there are no edges.
        table = {name: edge_values(g, name, name)[order] if len(ends) else np.empty(0) for name in _COLUMNS}
        if g.num_vertices() < g.num_vertices(True) or record.pop("digest") != _digest(ends[order], table["pvalue"]):
            raise ValueError("vertices or links were hidden or changed after the link backbone was made")
        table["sign"] = table["sign"].astype(np.int16)
        tests = Listed(ends[order], table, record.pop("n_tests"), (record["alpha"], record["correction"]))
        vertices = vertices_alone(Network.of_vertices(g), np.ones(g.num_vertices(), bool))
        vertices.set_directed(g.is_directed())
        return cls.of(vertices, tests, **record)
