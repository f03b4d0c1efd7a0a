"""What a worker does: settle a chunk of claims."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from time import perf_counter

from reasoner.answer import recover
from reasoner.batch.values import Outcome, Task
from reasoner.errors import ReasonerError
from reasoner.graph import Graph
from reasoner.result import Result, Verdict
from reasoner.syntax import listed, parse_formula, parse_graph

# A chunk that proves slower than was thought ends early, and the rest goes to other workers.
_LONGEST_CHUNK_SECONDS = 0.5
# Threads of one process take turns, or each would spend its time limit waiting for the others.
_TURN = Lock()

_FINDINGS = {
    Verdict.RECOVERABLE: "The query is recoverable.",
    Verdict.RECOVERABLE_PER_GRAPH: "The query is recoverable in each compatible graph.",
    Verdict.NOT_RECOVERABLE: "The query is not recoverable.",
    Verdict.UNKNOWN: "The verdict is unknown.",
}


@dataclass(frozen=True)
class Chunk:
    tasks: list[Task]
    time_limit: float


def settle_chunk(chunk: Chunk) -> list[Outcome]:
    """The outcomes of the first tasks: of one at least, and mostly of all."""
    outcomes = []
    with _TURN:
        end = perf_counter() + _LONGEST_CHUNK_SECONDS
        for task in chunk.tasks:
            outcomes.append(settle(task, chunk.time_limit))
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
    graph = parse_graph(text)
    return graph, listed(graph.missing)


def _judge(task: Task, time_limit: float) -> Outcome:
    graph, partially_observed = _graph(task.graph)
    formula = parse_formula(task.formula) if task.formula else None
    result = recover(graph, task.query, time_limit)
    outcome = Outcome(
        _status(task.expect, result.verdict),
        result.verdict.value,
        None if result.estimand is None else str(result.estimand),
        _reason(result),
        partially_observed=partially_observed,
    )
    if formula is not None:
        # numpy loads only in a worker that meets a formula.
        from reasoner.batch.formulas import check_formula

        finding = check_formula(result, formula, time_limit)
        status, reason = finding.status, finding.reason
        if status == "confirmed" and task.expect == Verdict.NOT_RECOVERABLE:
            status, reason = "refuted", f"{reason} So the query is recoverable."
        elif status != "refuted" and outcome.status == "refuted":
            status, reason = "refuted", f"{outcome.reason} {reason}"
        outcome = outcome._replace(
            status=status,
            reason=reason,
            observable=finding.observable,
            equal=finding.equal,
            counterexample=finding.counterexample,
        )
    if graph.remarks:
        outcome = outcome._replace(reason=" ".join((outcome.reason, *graph.remarks)))
    return outcome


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


def _reason(result: Result) -> str:
    return result.reason or _FINDINGS[result.verdict]
