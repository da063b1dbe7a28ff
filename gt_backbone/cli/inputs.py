"""What the commands read."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np
from graph_tool import Graph

import gt_backbone as gb
from gt_backbone.cli.running import as_flags, given
from gt_backbone.io.options import Options

READING = [field.name for field in fields(Options)]
# With a prefix, --side says whose labels they are.
_COMPANION_READING = [name for name in READING if name != "side"]


def read_input(args: Namespace, two_mode: bool) -> Graph:
    """FILE, or the example."""
    options = given(args, *READING)
    if getattr(args, "directed", None):
        if two_mode or args.example:
            raise ValueError("--directed is for a one-mode network")
        return gb.load_unipartite(args.file, directed=True, **options)
    if args.example:
        Options(**options).allow_only("an example")
        return getattr(gb.datasets, args.example.replace("-", "_"))()
    return (gb.load_bipartite if two_mode else gb.load_unipartite)(args.file, **options)


def read_either_mode(args: Namespace) -> Graph:
    """One-mode, unless the options or the graph say otherwise. Columns that could be two sides are asked about."""
    g = read_input(args, two_mode=args.two_mode or bool(given(args, "side", "side_names")))
    if "side" in g.vp or args.one_mode or args.directed:
        return g
    is_apart = g.num_edges() and not np.isin(*g.get_edges().T).any()
    if ("two_kinds" in g.gp or is_apart) and not gb.Embedding.is_stored_in(g):
        columns = f"the columns {g.gp['two_kinds']}" if "two_kinds" in g.gp else "the columns share no name, and"
        raise ValueError(f"{columns} could hold two kinds of thing: give --two-mode if they do, or --one-mode")
    return g


def read_companion(args: Namespace, name: str, load: Callable[..., Any]) -> Any:
    """The file of ``--features`` or ``--labels``, which has reading options of its own; None if not given."""
    if getattr(args, name) is None:
        return None
    try:
        return load(getattr(args, name), **given(args, *_COMPANION_READING, prefix=f"{name}_"))
    except ValueError as error:
        raise ValueError(as_flags(str(error), args, prefix=f"{name}_")) from None
