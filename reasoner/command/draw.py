"""Draw a graph, and mark the edges that make a query unrecoverable."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from reasoner.command.inputs import add_graph, load_graph
from reasoner.errors import ReasonerError
from reasoner.render.rendering import draw
from reasoner.results.result import graph_lines


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser)
    parser.add_argument(
        "query", metavar="QUERY", nargs="?", help="add its verdict, and mark any obstruction"
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", required=True, help="ends in .svg, .png, .pdf or .dot"
    )


def run(arguments: Namespace) -> int:
    graph = load_graph(arguments.graph)
    # A .dot file can be read as a graph. The argument may also be no file at all.
    with suppress(OSError):
        if Path(arguments.output).samefile(arguments.graph):
            raise ReasonerError(f"{arguments.output} is the graph itself; draw to another file")
    draw(graph, arguments.output, arguments.query)
    print(*graph_lines(graph), sep="\n")
    return 0
