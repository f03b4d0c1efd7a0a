"""`reasoner estimate`: a query's value from a data file."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from reasoner.command import inputs


def add_arguments(parser: ArgumentParser) -> None:
    inputs.add_question(parser)
    inputs.add_data(parser)
    parser.add_argument(
        "--model",
        choices=["flexible", "glm"],
        help="cross-fitted learners, or listed regressions (default: tables where they serve)",
    )
    parser.add_argument(
        "--family",
        choices=["gaussian", "binomial", "poisson"],
        help='for a query such as "Y ~ X + Z" (default: gaussian)',
    )
    parser.add_argument("--terms", metavar="TEXT", help='for glm, as in "I(age**2) + x:age"')
    parser.add_argument(
        "--bootstrap", type=int, default=0, metavar="N", help="take the intervals from N draws"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the folds and draws (default: 0)")
    inputs.add_time_limit(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> int:
    graph = inputs.load_graph(arguments.graph)
    from reasoner.estimation.errors import NoEstimateError
    from reasoner.estimation.estimating import estimate

    own = "model", "terms", "family", "bootstrap", "seed", "time_limit"
    options = inputs.data_options(arguments, *own)
    try:
        found = estimate(graph, arguments.query, arguments.data, **options)
    except NoEstimateError as error:
        message = error.with_files(arguments.graph, *inputs.data_words(arguments))
        print(f"reasoner: {message}", file=sys.stderr)
        return 1
    print(inputs.as_json(found.to_dict()) if arguments.json else found.text())
    return int(found.table["estimate"].isna().all())
