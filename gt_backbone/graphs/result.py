"""What all per-vertex results share: property maps, a table, pickling and storing."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd
from graph_tool import Graph, VertexPropertyMap

from gt_backbone.graphs.identity import HOLDS_INDICES, INDEX_TITLE
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.storage import read_result, write_result

R = TypeVar("R", bound="Result")


class VertexMap:
    """An attribute that shows ``result.values[name]`` as a vertex property map, made on first use."""

    def __init__(self, if_absent: str | None = None) -> None:
        self._if_absent = if_absent

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, result: "Result | None", owner: type) -> VertexPropertyMap:
        if result is None:
            return self
        if self.name not in result.values:
            raise AttributeError(
                self._if_absent or f"this result has no {self.name}; its maps are {', '.join(result.values)}"
            )
        return result.__dict__.setdefault(self.name, result.network.vertex_map(result.values[self.name]))


def _table(columns: dict[Any, Any], index: list[Any], title: Any, is_series: bool) -> pd.DataFrame | pd.Series:
    is_default = title is None and index == list(range(len(index)))
    frame = pd.DataFrame(columns, None if is_default else pd.Index(index, name=title))
    return frame.iloc[:, 0] if is_series else frame


class _PlainTable:
    """Pickles as plain arrays, and unpickles as the table. pandas' own pickles are tied to its version."""

    def __init__(self, table: pd.DataFrame | pd.Series) -> None:
        items = [(table.name, table)] if isinstance(table, pd.Series) else table.items()
        self._parts = {name: column.to_numpy() for name, column in items}, table.index.tolist(), table.index.name
        self._is_series = isinstance(table, pd.Series)

    def __reduce__(self) -> tuple[Any, ...]:
        return _table, (*self._parts, self._is_series)


class Summarised:
    """Shows its ``str`` at a prompt and in a notebook too, and pickles only its fields."""

    def __getstate__(self) -> dict[str, Any]:
        state = {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
        return {
            name: _PlainTable(one) if isinstance(one, pd.DataFrame | pd.Series) else one for name, one in state.items()
        }

    def __copy__(self) -> "Summarised":
        return self  # it is frozen

    def __repr__(self) -> str:
        return self.__str__()


@dataclass(frozen=True, eq=False, repr=False)
class Result(Summarised):
    """Values for the vertices of a network: ``values`` has an array for each public map, a row a vertex."""

    network: Network
    values: dict[str, np.ndarray]

    _prefix: ClassVar[str]

    @property
    def graph(self) -> Graph:
        """The graph or view that was analysed."""
        return self.network.graph

    def _stored_maps(self) -> dict[str, np.ndarray]:
        return self.values

    def _settings(self) -> dict[str, Any]:
        """All that is not per vertex, as JSON can hold it."""
        raise NotImplementedError

    @classmethod
    def _reopen(cls: type[R], network: Network, values: dict[str, np.ndarray], settings: dict[str, Any]) -> R:
        """The inverse of `_settings`."""
        raise NotImplementedError

    def __dir__(self) -> list[str]:
        """Tab completion offers the documented names alone."""
        hidden = {"network", "values", "origin", "others"}
        hidden |= {name for name in dir(type(self)) if ":meta private:" in str(getattr(type(self), name).__doc__)}
        return [name for name in super().__dir__() if name not in hidden]

    def to_frame(self) -> pd.DataFrame:
        """A row for each visible vertex, indexed by vertex: name, side if two-mode, degree and the maps.

        A vector map takes a column for each component, as in ``pos_0``, ``pos_1``.
        """
        network = self.network
        columns = {"name": network.names}
        if network.side is not None:
            columns["side"] = np.array(network.side_names, dtype=object)[network.side.astype(int)]
        columns["degree"] = network.degree
        for name, array in self.values.items():
            if array.ndim == 1:
                columns[name] = array
            else:
                columns |= {f"{name}_{axis}": column for axis, column in enumerate(array.T)}
        frame = pd.DataFrame(columns, index=pd.Index(network.vertices, name=INDEX_TITLE), copy=True)
        frame.attrs[HOLDS_INDICES] = True
        return frame

    def store(self, g: Graph | None = None, *, prefix: str | None = None) -> Graph:
        """Write the result into internal property maps, so that ``g.save`` keeps it as .gt or GraphML.

        Parameters
        ----------
        g : Graph, optional
            A graph with the same vertices and links, such as a copy. By default, the graph under any view.
        prefix : str, optional
            Starts each map's name. By default the result's kind, as in ``vp.backbone_signal``.

        Returns
        -------
        Graph
            The graph written to. `from_graph` reopens the result from it.
        """
        g = self.graph.base if g is None else g
        write_result(g, prefix or self._prefix, self._prefix, self.network, self._stored_maps(), self._settings())
        return g

    @classmethod
    def from_graph(cls: type[R], g: Graph, *, prefix: str | None = None) -> R:
        """Reopen what `store` wrote, with the view that it was computed on.

        It fails if any of those vertices or links have changed, or the weights or strata that it used.
        The summary counts links that were added.

        Parameters
        ----------
        g : Graph
        prefix : str, optional
            As given to `store`.
        """
        return cls._reopen(*read_result(g, prefix or cls._prefix, cls._prefix))

    @classmethod
    def is_stored_in(cls, g: Graph) -> bool:
        """Whether `from_graph` has something to reopen under the default prefix."""
        return f"{cls._prefix}_settings" in g.gp
