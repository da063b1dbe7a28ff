"""What the commands read."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from graph_tool import Graph

import gt_backbone as gb
from gt_backbone.cli.running import as_flags, given
from gt_backbone.io.options import Options

_READING = [field.name for field in fields(Options)]
# With a prefix, --side says whose labels they are.
_COMPANION_READING = [name for name in _READING if name != "side"]


def read_input(args: Namespace, two_mode: bool) -> Graph:
    """FILE, or the example."""
    options = given(args, *_READING)
    if args.example:
        Options(**options).allow_only("an example")
        return getattr(gb.datasets, args.example.replace("-", "_"))()
    return (gb.load_bipartite if two_mode else gb.load_unipartite)(args.file, **options)


def read_companion(args: Namespace, name: str, load: Callable[..., Any]) -> Any:
    """The file of ``--features`` or ``--labels``, which has reading options of its own; None if not given."""
    if getattr(args, name) is None:
        return None
    try:
        return load(getattr(args, name), **given(args, *_COMPANION_READING, prefix=f"{name}_"))
    except ValueError as error:
        raise ValueError(as_flags(str(error), args, prefix=f"{name}_")) from None
