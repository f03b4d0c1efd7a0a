"""List repairs and nearby queries after a no, and assumptions after a yes."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from reasoner.advice.assumed import find_assumptions
from reasoner.advice.repair import find_repairs
from reasoner.advice.trials import TIME_LIMIT, first_answer
from reasoner.command.inputs import add_question, add_time_limit, as_json, load_graph
from reasoner.results.result import Verdict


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
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_time_limit(parser, TIME_LIMIT)


def run(arguments: Namespace) -> int:
    graph = load_graph(arguments.graph)
    result, deadline = first_answer(graph, arguments.query, arguments.time_limit)
    found = (
        find_assumptions(result, arguments.among, deadline)
        if result.verdict is Verdict.RECOVERABLE
        else find_repairs(result, arguments.among, arguments.limit, deadline, with_nearby=True)
    )
    if arguments.json:
        print(as_json(found.to_dict()))
        sys.stderr.writelines(f"{remark}\n" for remark in graph.remarks)
    else:
        print(found.text())
    return 0
