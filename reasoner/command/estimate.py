"""`reasoner estimate`: a query's value from a data file."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from reasoner.command.inputs import add_question, load_graph


def add_arguments(parser: ArgumentParser) -> None:
    add_question(parser)
    parser.add_argument("data", metavar="DATA", help="a CSV, TSV, Excel, Parquet or Stata file")
    parser.add_argument("--weights", metavar="COLUMN", help="the column of survey weights")
    parser.add_argument(
        "--na",
        action="append",
        default=[],
        metavar="[NAME=]CODE",
        help="one more code for missing, in one column or in all; may be repeated",
    )
    parser.add_argument(
        "--bins",
        action="append",
        default=[],
        type=_bins,
        metavar="NAME=K",
        help="cut a column into K quantiles, or at edges such as age=40,60; may be repeated",
    )
    parser.add_argument("--model", choices=["glm"], help="fit regressions in place of tables")
    parser.add_argument("--terms", metavar="TEXT", help='extra terms, as in "I(age**2) + x:age"')
    parser.add_argument("--bootstrap", type=int, default=0, metavar="N", help="draws for intervals")
    parser.add_argument("--seed", type=int, default=0, help="of the bootstrap (default: 0)")
    parser.add_argument(
        "--time-limit", type=float, default=10, metavar="S", help="for finding the formula"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> int:
    graph = load_graph(arguments.graph)
    from reasoner.estimation import NoEstimateError, estimate

    codes: dict[str | None, list[str]] = {}
    for text in arguments.na:
        name, _, code = text.rpartition("=")
        codes.setdefault(name.strip(' "') or None, []).append(code)
    try:
        found = estimate(
            graph,
            arguments.query,
            arguments.data,
            weights=arguments.weights,
            na=codes,
            bins=dict(arguments.bins),
            model=arguments.model,
            terms=arguments.terms,
            bootstrap=arguments.bootstrap,
            seed=arguments.seed,
            time_limit=arguments.time_limit,
        )
    except NoEstimateError as error:
        print(f"reasoner: {error}", file=sys.stderr)
        return 1
    print(
        json.dumps(found.to_dict(), indent=2, ensure_ascii=False)
        if arguments.json
        else found.text()
    )
    return int(found.table["estimate"].isna().all())


def _bins(text: str) -> tuple[str, int | list[float]]:
    name, _, cuts = text.rpartition("=")
    try:
        bins = int(cuts) if cuts.isdecimal() else [float(edge) for edge in cuts.split(",") if edge]
    except ValueError:
        bins = []
    if not name or bins == []:
        raise ArgumentTypeError(
            f"write a count, as in age=4, or edges, as in age=40,60, not {text}"
        )
    return name.strip(' "'), bins
