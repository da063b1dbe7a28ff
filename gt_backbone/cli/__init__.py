"""The ``gt-backbone`` command: its arguments, and a module with a ``run(args)`` for each subcommand."""

from collections.abc import Sequence

from gt_backbone.cli.arguments import build_parser
from gt_backbone.cli.running import run_command


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    return run_command(build_parser().parse_args(argv))
