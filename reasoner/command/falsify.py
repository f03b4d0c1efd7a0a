"""`reasoner falsify`: test a graph against data, or list what it implies."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from reasoner.command.inputs import add_data, add_graph, as_json, data_options, load_graph
from reasoner.falsification.implied import implied, silence


def add_arguments(parser: ArgumentParser) -> None:
    add_graph(parser)
    add_data(parser, required=False)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> int:
    graph = load_graph(arguments.graph)
    if arguments.data is None:
        independences, untestable = implied(graph)
        lines = [*map(str, independences)] or ["The graph implies nothing that data can test."]
        text, rejected = "\n".join([*lines, *silence(untestable), *graph.remarks]), False
        saved = {"implications": [its.to_dict() for its in independences], "untestable": untestable}
    else:
        from reasoner.falsification.testing import falsify

        found = falsify(graph, arguments.data, **data_options(arguments))
        text, saved, rejected = found.text(), found.to_dict(), bool(found.rejected)
    print(as_json(saved) if arguments.json else text)
    return int(rejected)
