"""List repairs after a no, and assumptions after a yes."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from textwrap import indent

from reasoner.advice.assumed import Assumption, find_assumptions
from reasoner.advice.findings import Findings
from reasoner.advice.repair import Repair, find_repairs
from reasoner.advice.trials import TIME_LIMIT, first_answer
from reasoner.command.inputs import add_question, add_time_limit, load_graph
from reasoner.results.report import equation_text, result_text
from reasoner.results.result import Verdict

_MOST_UNDECIDED = 20


def add_arguments(parser: ArgumentParser) -> None:
    add_question(parser)
    parser.add_argument(
        "--among",
        metavar="EDGES",
        action="append",
        help='consider only these edges, as in "Y -> R_Y; X <-> R_Y"',
    )
    parser.add_argument(
        "--limit", metavar="N", type=int, default=10, help="list at most N repairs (default: 10)"
    )
    add_time_limit(parser, TIME_LIMIT)


def run(arguments: Namespace) -> int:
    graph = load_graph(arguments.graph)
    result, deadline = first_answer(graph, arguments.query, arguments.time_limit)
    found: Findings[Assumption] | Findings[Repair]
    if result.verdict is Verdict.RECOVERABLE:
        found = find_assumptions(result, arguments.among, deadline)
        lines = _assumption_lines(found)
    else:
        found = find_repairs(result, arguments.among, arguments.limit, deadline)
        lines = _repair_lines(found, arguments.limit)
    print(result_text(result), "", *lines, sep="\n")
    if found.skipped:
        print("\nLeft out:", *(f"  {line}" for line in found.skipped), sep="\n")
    if found.undecided:
        print("\nUndecided, so the list may be incomplete:")
        print(*(f"  {line}" for line in found.undecided[:_MOST_UNDECIDED]), sep="\n")
        if (more := len(found.undecided) - _MOST_UNDECIDED) > 0:
            print(f"  ... and {more:,} more")
    return 0


def _assumption_lines(found: Findings[Assumption]) -> Iterator[str]:
    if found:
        yield "It rests on these edges being absent. Adding any one makes it not recoverable:"
        yield from (f"  {edge}" for edge in found)
    else:
        yield "No single added edge was found to make it not recoverable."


def _repair_lines(found: Findings[Repair], limit: int) -> Iterator[str]:
    if found:
        yield "Each of these makes it recoverable:"
    elif limit:
        yield "No repair was found."
    for number, repair in enumerate(found, 1):
        yield f"{number:>3}. {repair}" + ("" if repair.minimal else " (a part may be enough)")
        yield indent(equation_text(repair.result), " " * 7)
    if len(found) == limit:
        yield "There may be more: raise --limit."
