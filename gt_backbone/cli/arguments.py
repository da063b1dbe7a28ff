"""The ``gt-backbone`` command's arguments. Nothing heavy is imported until the work starts."""

import argparse
from typing import Any, NoReturn

from gt_backbone import __version__
from gt_backbone.embedding.origin import STARTS

_YES_OR_NO = argparse.BooleanOptionalAction


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def dimension(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else int(text)


def pull(text: str) -> float | str:
    return "auto" if text.lower() == "auto" else float(text)


def correction(text: str) -> str | None:
    if text.lower() not in ("fdr", "bonferroni", "none"):
        raise ValueError(text)
    return None if text.lower() == "none" else text.lower()


def build_parser() -> argparse.ArgumentParser:
    """An option left out is None, so that the defaults are the library's own."""
    parser = _Parser(prog="gt-backbone", description="Bipartite backbones and hyperbolic embeddings.")
    parser.add_argument("--version", action="version", version=f"gt-backbone {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, add_arguments, summary in (
        ("filter", _filter, "label the vertices of a two-mode network signal or noise"),
        ("percolate", _percolate, "follow the giant component as signal, noise or random vertices go"),
        ("project", _project, "keep the pairs on one side that share more neighbours than chance"),
        ("disparity", _disparity, "keep the links of a weighted network that stand out at either end"),
        ("embed", _embed, "map a network into hyperbolic space"),
        ("predict-links", _predict_links, "list the likeliest missing links"),
        ("generate", _generate, "draw a network from a geometric or random model"),
    ):
        add_arguments(commands.add_parser(name, help=summary, description=summary.capitalize() + "."))
    return parser


def _filter(parser: argparse.ArgumentParser) -> None:
    _add_test(parser)
    parser.add_argument("--mixture", action="store_true", help="sharpen the labels by fitting the mixture")
    parser.add_argument("--dim", type=dimension, help="the mixture's dimension (default auto)")
    _add_output(parser, "the table of vertices (.csv, .tsv) or the labelled graph (.gt, .graphml)", plot=True)
    parser.add_argument("--backbone", metavar="FILE", help="write the graph without the noise (.gt, .graphml)")
    _add_annotate(parser)
    _add_running(parser)
    _add_network(parser, "a two-mode network")


def _percolate(parser: argparse.ArgumentParser) -> None:
    _add_test(parser)
    parser.add_argument("--n-runs", type=int, metavar="N", help="random orders of removal (default 1000)")
    _add_output(parser, "the curves (.csv, .tsv)", plot=True)
    _add_running(parser)
    _add_network(parser, "a two-mode network, or a graph that `filter -o` wrote")


def _project(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--test", metavar="SIDE", help="A, B, or a side's name in the header (default B)")
    add("--signed", action="store_true", default=None, help="also keep the pairs that share fewer")
    add("--n-surrogates", type=int, metavar="N", help="random graphs in the null (default 1000)")
    _add_kept_links(parser, "fdr")
    _add_running(parser)
    _add_network(parser, "a two-mode network")


def _disparity(parser: argparse.ArgumentParser) -> None:
    _add_mode(parser)
    _add_kept_links(parser, "none")
    _add_network(parser, "a weighted network")
    parser.set_defaults(seed=None)


def _add_kept_links(parser: argparse.ArgumentParser, usual: str) -> None:
    parser.add_argument("--alpha", type=float, help="the level (default 0.05)")
    parser.add_argument(
        "--correction", type=correction, default=usual, help=f"fdr, bonferroni or none (default {usual})"
    )
    _add_output(parser, "the kept links: a table (.csv, .tsv) or a graph (.gt, .graphml)", plot=True)
    _add_annotate(parser)


def _embed(parser: argparse.ArgumentParser) -> None:
    _add_fit(parser)
    parser.add_argument("--n-maps", type=int, metavar="N", help="fit N maps, such as 8, to measure the uncertainty")
    parser.add_argument(
        "--labels",
        metavar="FILE",
        help="(vertex, label) pairs that colour the plot and the page; see also --labels-side",
    )
    parser.add_argument(
        "--validate",
        nargs="?",
        const=True,
        metavar="FIGURE",
        help="compare the network with surrogates of the map, and draw that if a FIGURE is named",
    )
    _add_output(
        parser, "the map: a table (.csv, .tsv), a graph (.gt, .graphml), a page (.html) or .inf_coord", plot=True
    )
    _add_annotate(parser)
    _add_running(parser)
    _add_network(parser, "a network")
    _add_reading(parser, "labels-")


def _predict_links(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--n", type=int, default=20, help="how many links (default 20)")
    parser.add_argument("--source", action="append", metavar="NAME", help="only from this vertex; repeatable")
    parser.add_argument("--per-source", action="store_true", default=None, help="N links for each source")
    parser.add_argument("--missing", type=float, metavar="X", help="the share of links that is missing (default 0.1)")
    parser.add_argument("--save", metavar="FILE", help="keep the predictor (.npz), to give it as FILE later")
    parser.add_argument("--newcomer", nargs="+", metavar="NAME", help="the links of a new vertex with these neighbours")
    parser.add_argument("--embedding", metavar="FILE", help="use this .inf_coord map of the network")
    _add_fit(parser)
    _add_output(parser, "the links (.csv, .tsv), which are otherwise printed")
    _add_running(parser)
    _add_network(
        parser,
        "a network, a graph that `embed -o` wrote, or a saved predictor",
        "the sources' side: A, B or its name; or, ",
    )


def _generate(parser: argparse.ArgumentParser) -> None:
    models = parser.add_subparsers(dest="model", metavar="MODEL", required=True)
    meanings = {
        "n": "vertices",
        "n-a": "vertices on side A",
        "n-b": "vertices on side B",
        "n-geometric": "geometric vertices on side B",
        "n-random": "random vertices on side B",
        "dim": "dimension of the sphere",
        "visits": "the expected sum of all counts",
        "preference": "the strength of the preferences",
        "noise": "the variance of gamma noise",
        "reciprocity": "nu, from -1 to 1 (default 0)",
        "beta": "inverse temperature",
        "mean-degree": "mean degree; side B's if two-mode",
    }
    for name, summary, required, optional in (
        ("sd", "the one-mode S^D model", "n beta mean-degree", "gamma dim"),
        ("directed-sd", "the directed S^D model", "n beta mean-degree", "reciprocity gamma dim"),
        ("bipartite-sd", "the two-mode S^D model", "n-a n-b beta mean-degree", "gamma-a gamma-b dim"),
        ("bipartite-scm", "the two-mode soft configuration model", "n-a n-b mean-degree", "gamma-a gamma-b"),
        ("counts", "a web of visits with planted preferences", "", "n-a n-geometric n-random visits preference noise"),
        (
            "mixture",
            "the benchmark of geometric and random vertices",
            "",
            "n-a n-geometric n-random beta mean-degree gamma-a gamma-geometric gamma-random dim",
        ),
    ):
        model = models.add_parser(name, help=summary, description=f"Draw from {summary}.")
        parameters = f"{required} {optional}".split()
        for parameter in parameters:
            model.add_argument(
                f"--{parameter}",
                *["-n"] * (parameter == "n"),
                type=int if parameter.startswith(("n-", "dim")) or parameter == "n" else float,
                required=parameter in required.split(),
                help=meanings.get(parameter, "exponent of the hidden degrees' power law, above 2"),
            )
        model.set_defaults(parameters=[parameter.replace("-", "_") for parameter in parameters])
        _add_output(model, "the edge list (.csv, .tsv) or the whole graph (.gt, .graphml)", required=True)
        model.add_argument("--vertices", metavar="FILE", help="write the hidden variables (.csv, .tsv)")
        _add_running(model, jobs=False)


def _add_test(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", choices=("c3", "residual"), type=str.lower, help="default c3; residual with --counts or --strata")
    add("--counts", action="store_true", default=None, help="test the counts, not presence and absence")
    add("--test", metavar="SIDE", help="A, B, both, or a side's name in the header (default B)")
    add("--alpha", type=float, help="the level (default 0.05)")
    add("--correction", choices=("fdr", "bonferroni"), type=str.lower, help="for multiple testing")
    add("--n-surrogates", type=int, metavar="N", help="random graphs in the null (default 1000)")
    add("--sampler", choices=("graph-tool", "numba"), help="numba is faster (default graph-tool)")
    add("--drop-leaves", action="store_true", help="first hide the tested side's vertices of degree 1")


def _add_mode(parser: argparse.ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--two-mode", action="store_true", help="the two columns, or rows and columns, are separate sides")
    mode("--one-mode", "--no-two-mode", action="store_true", help="both columns hold one kind of thing")
    mode(
        "--directed",
        action="store_true",
        default=None,
        help="both hold one kind, and links run from the first to the second",
    )


def _add_fit(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_mode(parser)
    add("--features", metavar="FILE", help="a table of vertex features, or (vertex, feature) pairs")
    add("--feature-pull", type=pull, metavar="X", help="weight of the features in the fit (default auto)")
    add(
        "--start",
        choices=STARTS,
        type=str.lower,
        help="default: the features if they suit the links",
    )
    add("--dim", type=dimension, help="dimension of the sphere, or auto (default 2; 1 if two-mode)")
    add("--calibrate", action="store_true", default=None, help="one draw of the positions, not the optimum")
    add("--beta", type=float, help="inverse temperature (default: from the clustering)")
    add("--init", metavar="FILE", help="start from an earlier map (.gt, .graphml, .inf_coord)")
    add("--max-steps", type=int, metavar="N", help="stop early; 0 keeps the start")
    _add_reading(parser, "features-")


def _add_output(parser: argparse.ArgumentParser, what: str, plot: bool = False, required: bool = False) -> None:
    add = parser.add_argument
    add("-o", "--output", action="append", default=[], required=required, metavar="FILE", help=f"write {what}")
    if plot:
        add("--plot", metavar="FIGURE", help="draw the result (.png, .pdf, .svg)")


def _add_annotate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--annotate", type=int, metavar="N", help="name the N most notable vertices in the plot")


def _add_running(parser: argparse.ArgumentParser, jobs: bool = True) -> None:
    parser.add_argument("--seed", type=int, help="repeat a result (default: a new seed, which is printed)")
    if jobs:
        parser.add_argument("--n-jobs", type=int, metavar="N", help="workers (default: all cores)")


def _add_network(parser: argparse.ArgumentParser, what: str, side: str = "") -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", metavar="FILE", help=what)
    source.add_argument("--example", choices=("languages", "southern-women"), help="a bundled network")
    _add_reading(parser, side=side)


def _add_reading(parser: argparse.ArgumentParser, prefix: str = "", side: str = "") -> None:
    """The reader's options. With a prefix they serve another file, and only that is shown."""
    if prefix:
        group = parser.add_argument_group(
            f"reading --{prefix[:-1]}", f"As for FILE, with a prefix: --{prefix}header, --{prefix}sheet..."
        )
    else:
        group = parser.add_argument_group("reading FILE", "Most files need none of these.")

    def add(name: str, text: str, **options: Any) -> None:
        group.add_argument(f"--{prefix}{name}", help=argparse.SUPPRESS if prefix else text, **options)

    add("columns", "the two columns of names, by name or position from 0", nargs=2, metavar=("A", "B"))
    add("weight", "the column of counts, where 0 is no link; or rows, to count those", metavar="COLUMN")
    group.add_argument(
        f"--no-{prefix}weight",
        dest=f"{prefix}weight".replace("-", "_"),
        action="store_false",
        default=None,
        help=argparse.SUPPRESS if prefix else "every row is a link",
    )
    add("min-weight", "leave out lighter links", type=float, metavar="X")
    add("strata", "a column of sites or years, whose links stay apart", metavar="COLUMN")
    add("header", "whether the first row names the columns", action=_YES_OR_NO)
    add("row-names", "whether the first column of a matrix names the rows", action=_YES_OR_NO)
    add(
        "layout",
        "each row is a link, a matrix's row, or a vertex and its neighbours",
        choices=("edges", "matrix", "lists"),
    )
    add("skip", "the number of lines above the table", type=int, metavar="N")
    add("ignore", "a column to leave out; repeatable", action="append", metavar="COLUMN")
    add("sheet", "a workbook's sheet, by name or position from 0")
    add("encoding", "such as cp1252 or utf-16 (default utf-8)")
    add("separator", "one character, tab, space, 'first space' or 'last space'")
    add("decimal", "the decimal mark", choices=(".", ","), metavar="MARK")
    add("comments", "whether lines that start with # or %% are comments", action=_YES_OR_NO)
    add("totals", "whether to leave out what looks like totals", action=_YES_OR_NO)
    add("na-as-zero", "a count of NA is no link", action="store_true", default=None)
    add("drop-blank", "leave out the rows with a blank name", action="store_true", default=None)
    add("side", side + "in a graph file, the vertex property that tells the sides")
    add("side-names", "what to call the two sides", nargs=2, metavar=("A", "B"))
    add("names", "in a graph file, the vertex property of names; --weight is then an edge property", metavar="PROPERTY")
