"""reasoner compatible: list or count the graphs over variables that a cluster graph allows."""

from __future__ import annotations

import os
import stat
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from decimal import Decimal
from itertools import islice

from reasoner.clusters.enumeration import compatible_graphs
from reasoner.clusters.permits import over_members
from reasoner.command.inputs import add_graph, load_graph
from reasoner.errors import ReasonerError
from reasoner.syntax.queries import as_query
from reasoner.values.graph import Graph
from reasoner.values.query import Query

_MOST_ON_SCREEN = 10_000
_MOST_IN_FILE = 100_000_000
_MOST_ORDERS = 200_000
_ORDERS_PROBED = 10_000
_MOST_DIGITS = 40


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser)
    parser.add_argument("--count", action="store_true", help="print only how many there are")
    parser.add_argument(
        "--maximal", action="store_true", help="only graphs that take no more edges"
    )
    parser.add_argument("--limit", type=_limit, metavar="N", help="stop after N graphs")
    parser.add_argument("--query", metavar="QUERY", help="add each graph's verdict on this query")


def _limit(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of graphs")
    if Decimal(text) > sys.maxsize:
        raise ArgumentTypeError(f"the limit is at most {sys.maxsize:,}; leave it out to list all")
    return int(Decimal(text))


def run(arguments: Namespace) -> int:
    graph = load_graph(arguments.graph)
    if arguments.count:
        if arguments.query is not None or arguments.limit is not None:
            raise ReasonerError("--count counts all the graphs, so it takes no --query or --limit")
        print(_count(graph, arguments.maximal))
        return 0
    query = None if arguments.query is None else as_query(arguments.query, graph)
    graphs = compatible_graphs(graph, arguments.maximal)
    if arguments.limit is None:
        _refuse_flood(graph, arguments.maximal)
    else:
        graphs = islice(graphs, arguments.limit)
    if query is None:
        sys.stdout.writelines(f"{found}\n" for found in graphs)
        return 0
    print("# R=0 means that the value was observed.", file=sys.stderr)
    spelt = over_members(graph, query)
    for found in graphs:
        print(f"{found}  # {_verdict(found, spelt)}", flush=True)
    return 0


def _verdict(graph: Graph, query: Query) -> str:
    from reasoner.answer import recover

    result = recover(graph, query)
    return f"{result.verdict}: {result.estimand}" if result.estimand else str(result.verdict)


def _tally(graph: Graph, maximal: bool, most: int) -> tuple[int, bool]:
    from reasoner.clusters.counting import count_compatible
    from reasoner.clusters.symmetry import count_maximal

    return count_maximal(graph, most) if maximal else (count_compatible(graph), True)


def _count(graph: Graph, maximal: bool) -> Decimal:
    """A Decimal prints any number of digits, which an int refuses to."""
    count, exact = _tally(graph, maximal, _MOST_ORDERS)
    if not exact:
        raise ReasonerError(f"there are too many maximal graphs to count: at least {_brief(count)}")
    return Decimal(count)


def _refuse_flood(graph: Graph, maximal: bool) -> None:
    """A pipe takes any number of graphs, since its reader decides when to stop."""
    try:
        mode = os.fstat(sys.stdout.fileno()).st_mode
    except (OSError, ValueError):
        mode = stat.S_IFREG
    if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
        return
    advice = "Use --limit N to list the first N"
    try:
        count, exact = _tally(graph, maximal, _ORDERS_PROBED)
    except ReasonerError as error:
        raise ReasonerError(f"{error}. {advice}") from None
    if count > (_MOST_ON_SCREEN if sys.stdout.isatty() else _MOST_IN_FILE):
        amount = _brief(count) if exact else f"at least {_brief(count)}"
        kind = "maximal compatible" if maximal else "compatible"
        raise ReasonerError(f"there are {amount} {kind} graphs, too many to list. {advice}")


def _brief(count: int) -> str:
    return str(count) if count < 10**_MOST_DIGITS else f"{Decimal(count):.3e}"
