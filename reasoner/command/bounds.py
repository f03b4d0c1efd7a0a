"""`reasoner bounds`: what a data file still says of a query that has no formula."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from typing import Any

from reasoner.command import inputs


def add_arguments(parser: ArgumentParser) -> None:
    add_shared(parser)
    parser.add_argument(
        "--gamma",
        action="append",
        default=[],
        type=_limit,
        metavar="EDGE=G",
        help='the most that the odds differ along an edge, as in "Y -> R_Y=2"; may be repeated',
    )
    parser.add_argument("--witnesses", action="store_true", help="print JSON, with the models")


def add_shared(parser: ArgumentParser) -> None:
    """What `reasoner sensitivity` takes too."""
    inputs.add_question(parser)
    inputs.add_data(parser)
    parser.add_argument("--model", choices=["flexible", "glm"], help="for amounts, as in estimate")
    parser.add_argument("--no-interval", action="store_true", help="leave out low and high")
    inputs.add_time_limit(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def shared_options(arguments: Namespace, *more: str) -> dict[str, Any]:
    options = inputs.data_options(arguments, "model", "time_limit", *more)
    return options | {"interval": not arguments.no_interval}


def run(arguments: Namespace) -> int:
    graph = inputs.load_graph(arguments.graph)
    from reasoner.bounding.analysis import bounds

    gamma = dict(arguments.gamma)
    found = bounds(graph, arguments.query, arguments.data, gamma, **shared_options(arguments))
    if arguments.json or arguments.witnesses:
        print(inputs.as_json(found.to_dict(arguments.witnesses)))
    else:
        print(found.text())
    return int(found.table["lower"].isna().all())


def _limit(text: str) -> tuple[str, float]:
    edge, _, limit = text.rpartition("=")
    with suppress(ValueError):
        if edge:
            return edge, float(limit)
    raise ArgumentTypeError(
        f'write an edge and a number, in quotes, as in "Y -> R_Y=2", not {text}'
    )
