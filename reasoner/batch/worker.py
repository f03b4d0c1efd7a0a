"""What a worker does: settle a chunk of claims."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from time import perf_counter
from typing import Any

from reasoner.answer import recover
from reasoner.batch.values import ODDS_ONLY, Outcome, Task
from reasoner.errors import ReasonerError
from reasoner.limits import new_lock
from reasoner.results.result import Result, Verdict
from reasoner.syntax.formulas import parse_formula
from reasoner.syntax.graphs import as_graph
from reasoner.syntax.queries import parse_query
from reasoner.values.graph import Graph
from reasoner.values.names import listed
from reasoner.values.query import Query

# A chunk that proves slower than was thought ends early, and the rest goes to other workers.
_LONGEST_CHUNK_SECONDS = 0.5
# Threads of one process take turns, or each would spend its time limit waiting for the others.
_TURN = new_lock()


def settle_chunk(tasks: Sequence[Task], time_limit: float) -> list[Outcome]:
    """The outcomes of the first tasks: of one at least, and mostly of all."""
    outcomes = []
    with _TURN:
        end = perf_counter() + _LONGEST_CHUNK_SECONDS
        for task in tasks:
            outcomes.append(settle(task, time_limit))
            if perf_counter() > end:
                break
    return outcomes


def settle(task: Task, time_limit: float) -> Outcome:
    start = perf_counter()
    try:
        outcome = _judge(task, time_limit)
    except ReasonerError as error:
        outcome = Outcome("error", reason=str(error))
    except Exception as error:  # Even a fault of ours must cost only this claim.
        outcome = Outcome("error", reason=f"internal error, {type(error).__name__}: {error}")
    return outcome._replace(seconds=round(perf_counter() - start, 6))


@lru_cache(maxsize=16)
def _graph(text: str) -> tuple[Graph, str]:
    graph = as_graph(text)
    return graph, listed(graph.missing)


@lru_cache(maxsize=64)
def _query(text: str) -> Query | str:
    """A contrast stays text, for `recover` to refuse."""
    query = parse_query(text)
    return query if isinstance(query, Query) else text


def _judge(task: Task, time_limit: float) -> Outcome:
    graph, partially_observed = _graph(task.graph)
    formula = parse_formula(_right_side(task)) if task.formula else None
    blames = _status(task.expect, Verdict.NOT_RECOVERABLE) == "refuted"
    result = recover(graph, _query(task.query), time_limit, shrink=blames)
    status = _status(task.expect, result.verdict)
    reasons = [_reason(result, blame=status == "refuted")]
    on_formula: tuple[Any, ...] = ()
    if formula is not None:
        # numpy loads only in a worker that meets a formula.
        from reasoner.claims.finding import check_formula

        finding = check_formula(result, formula, time_limit)
        on_formula = finding.observable, finding.equal, finding.counterexample
        if status == "refuted":
            reasons.append(finding.reason)
        elif finding.status == "confirmed" and task.expect == Verdict.NOT_RECOVERABLE:
            status, reasons = "refuted", [finding.reason, "So the query is recoverable."]
        else:
            status, reasons = finding.status, [finding.reason]
    estimand = None if result.estimand is None else str(result.estimand)
    if estimand and result.query.exposures:
        reasons.append(ODDS_ONLY)
    reason = " ".join((*reasons, *graph.remarks))
    return Outcome(
        status, result.verdict.value, estimand, reason, 0, partially_observed, *on_formula
    )


def _right_side(task: Task) -> str:
    """Papers, and `reasoner recover`, put the query and = or ~ before a formula."""
    left = re.match(r".*?[)\]]\s*[=~]", task.formula)
    if left and "".join(left[0][:-1].split()) == "".join(task.query.split()):
        # Spaces keep the columns in an error true.
        return " " * left.end() + task.formula[left.end() :]
    return task.formula


def _status(expect: str, verdict: Verdict) -> str:
    if not expect:
        return "answered"
    if expect == verdict:
        return "confirmed"
    if verdict is Verdict.UNKNOWN:
        return "undecided"
    if Verdict.NOT_RECOVERABLE in (expect, verdict):
        return "refuted"
    # One formula for all graphs is a formula for each, but not the other way round.
    return "confirmed" if verdict is Verdict.RECOVERABLE else "undecided"


def _reason(result: Result, blame: bool) -> str:
    """Finding the fewest edges to blame costs more than the verdict, so it is done on request."""
    verdict = result.verdict.replace("_", " ").capitalize()
    if not (blame and result.obstruction):
        return f"{verdict}: {result.reason.removesuffix('.')}."
    edges = "; ".join(result.obstruction.edges)
    return f"{verdict}{edges and f', because of {edges}'}. {result.obstruction.explanation}"
