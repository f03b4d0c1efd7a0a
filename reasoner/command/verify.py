"""Check a file of claimed verdicts and formulas."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, closing
from pathlib import Path

from reasoner.batch.claims import likely_typos
from reasoner.batch.formats import JsonLines
from reasoner.batch.pools import Pool, dask_cluster
from reasoner.batch.run import check_options, open_batch, settle_batch
from reasoner.batch.summary import Summary
from reasoner.batch.values import result_row
from reasoner.command.inputs import add_time_limit, standard_input
from reasoner.syntax.graphs import as_path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("claims", metavar="CLAIMS", help="a JSON Lines or CSV file, or -")
    parser.add_argument(
        "-o",
        "--output",
        metavar="RESULTS",
        type=Path,
        help="a .jsonl or .csv file for the results; the same command resumes from it",
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON Lines")
    parser.add_argument("--jobs", metavar="N", type=int, help="processes (default: all cores)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_time_limit(parser, meaning="for each claim")


def run(arguments: Namespace) -> int:
    jobs, output = arguments.jobs, arguments.output
    check_options(jobs, arguments.time_limit)
    path = standard_input() if arguments.claims == "-" else as_path(arguments.claims)
    with ExitStack() as stack:
        pool = stack.enter_context(closing(Pool(jobs, None)))
        batch = stack.enter_context(open_batch(path, output, None if arguments.scheduler else pool))
        for remark in likely_typos(batch.columns):
            print(remark, file=sys.stderr)
        if arguments.scheduler:
            executor, workers = stack.enter_context(dask_cluster(arguments.scheduler))
            pool = stack.enter_context(closing(Pool(jobs or workers, executor)))
        summary = Summary(output is None and not arguments.json, stack)
        settled = settle_batch(batch, pool, arguments.time_limit, output)
        try:
            for claim, outcome in stack.enter_context(closing(settled)):
                summary.add(claim, outcome)
                if arguments.json:
                    sys.stdout.write(JsonLines().line(result_row(claim, outcome)).decode())
        except KeyboardInterrupt:
            if output is not None:
                print(f"The same command goes on from what {output} holds.", file=sys.stderr)
            raise
        summary.write(sys.stderr if arguments.json else sys.stdout)
    if summary.counts["refuted"]:
        return 1
    return 2 if summary.counts["error"] else 0
