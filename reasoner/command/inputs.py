"""The arguments that several subcommands share."""

from __future__ import annotations

import os
import re
import sys
from argparse import ArgumentParser
from pathlib import Path

from reasoner.errors import GraphError, ReasonerError
from reasoner.syntax import closest, limits, parse_graph, read_graph
from reasoner.values.graph import Graph

# Marks that graph text has and file names seldom do.
_GRAPH_MARKS = re.compile(r'->|<-|[→←↔;{}\n"]')
# One word, a path, or a name with an extension.
_FILE_NAME = re.compile(r"\S+|.*[/\\].*|.*\.[A-Za-z]+")


def add_question(parser: ArgumentParser) -> None:
    parser.add_argument("graph", metavar="GRAPH", help="a file, - for standard input, or the text")
    parser.add_argument("query", metavar="QUERY", help='such as "P(Y | Z, do(X))"')


def add_time_limit(parser: ArgumentParser, default: float = 10) -> None:
    parser.add_argument(
        "--time-limit",
        metavar="S",
        type=float,
        default=default,
        help=f"seconds (default: {default})",
    )


def load_graph(argument: str) -> Graph:
    """The graph in a file, on standard input (`-`), or in the argument itself."""
    if argument == "-":
        return parse_graph(read_text(argument, limits.MAX_CHARACTERS + 1))
    # Unlike Path.exists, this takes text that is too long for a file name.
    if os.path.exists(argument):  # noqa: PTH110
        return read_graph(argument)
    if not _GRAPH_MARKS.search(argument) and _FILE_NAME.fullmatch(argument):
        raise GraphError(f"there is no file {argument}. {_hint(Path(argument))}")
    return parse_graph(argument)


def read_text(argument: str, most: int = -1) -> str:
    """The text of a file, or of standard input for `-`."""
    piped = argument == "-"
    try:
        source = sys.stdin.fileno() if piped else argument
        with open(source, encoding="utf-8-sig", closefd=not piped) as file:
            return file.read(most)
    except UnicodeDecodeError:
        raise ReasonerError(f"{source_name(argument)} is not UTF-8 text") from None


def source_name(argument: str) -> str:
    return "standard input" if argument == "-" else argument


def _hint(path: Path) -> str:
    try:
        meant = closest(path.name, (entry.name for entry in path.parent.iterdir()), cutoff=0.75)
    except OSError:
        meant = None
    if meant:
        return f"Did you mean {path.with_name(meant)}?"
    return "If this is the text of a graph, end it with a semicolon."
