"""`reasoner estimate`: a query's value from a data file."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace

from reasoner.command.inputs import add_data, add_question, add_time_limit, data_options, load_graph


def add_arguments(parser: ArgumentParser) -> None:
    add_question(parser)
    add_data(parser)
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
    add_time_limit(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> int:
    graph = load_graph(arguments.graph)
    from reasoner.estimation.errors import NoEstimateError
    from reasoner.estimation.estimating import estimate

    try:
        found = estimate(
            graph,
            arguments.query,
            arguments.data,
            model=arguments.model,
            terms=arguments.terms,
            family=arguments.family,
            bootstrap=arguments.bootstrap,
            seed=arguments.seed,
            time_limit=arguments.time_limit,
            **data_options(arguments),
        )
    except NoEstimateError as error:
        print(f"reasoner: {error.with_files(arguments.graph, arguments.data)}", file=sys.stderr)
        return 1
    print(
        json.dumps(found.to_dict(), indent=2, ensure_ascii=False)
        if arguments.json
        else found.text()
    )
    return int(found.table["estimate"].isna().all())
