"""Decide one query, and print the answer with its evidence."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from reasoner.advice.diagnosis import find_diagnosis
from reasoner.answer import recover
from reasoner.command.inputs import add_question, add_time_limit, as_json, load_graph
from reasoner.limits import Deadline, OutOfTime
from reasoner.results.result import Result, result_text
from reasoner.results.wording import steps_text

# The diagnosis is an aside. Its search gets this long, as does all of it once the time is up.
_DIAGNOSIS_SECONDS = 0.5


def add_arguments(parser: ArgumentParser) -> None:
    add_question(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, which `check` replays")
    parser.add_argument("--latex", action="store_true", help="write the formula in LaTeX")
    parser.add_argument("--steps", action="store_true", help="show the derivation of a formula")
    parser.add_argument(
        "--counterexample", action="store_true", help="after a no, show two models that prove it"
    )
    add_time_limit(parser)
    parser.add_argument(
        "--method",
        choices=("auto", "recoverall"),
        default="auto",
        help="recoverall allows only the moves of Mohan and Pearl's algorithm",
    )


def run(arguments: Namespace) -> int:
    graph = load_graph(arguments.graph)
    deadline = Deadline(arguments.time_limit)
    result = recover(graph, arguments.query, arguments.time_limit, arguments.method)
    if arguments.json:
        print(as_json(_fields(result, arguments)))
        sys.stderr.writelines(f"{remark}\n" for remark in graph.remarks)
        return 0
    print(result_text(result, arguments.latex), flush=True)
    print(_diagnosis(result, deadline.remaining()))
    if arguments.steps:
        if result.derivation:
            print(f"\nDerivation:\n{steps_text(result.derivation)}")
        for compatible, case in result.cases:
            print(f"\nDerivation in {compatible}:\n{steps_text(case.derivation)}")
    if arguments.counterexample and result.obstruction is not None:
        print(f"\n{result.counterexample()}")
    return 0


def _diagnosis(result: Result, seconds: float) -> str:
    cutoff = Deadline(max(seconds, _DIAGNOSIS_SECONDS))
    try:
        return str(find_diagnosis(result, Deadline(_DIAGNOSIS_SECONDS), cutoff))
    except OutOfTime:
        return "No time was left to diagnose the missingness; raise --time-limit."


def _fields(result: Result, arguments: Namespace) -> dict[str, object]:
    fields = result.to_dict()
    if arguments.latex:
        fields["latex"] = result.estimand and result.estimand.latex()
    if arguments.counterexample and result.obstruction is not None:
        fields["counterexample"] = result.counterexample().to_dict()
    return fields
