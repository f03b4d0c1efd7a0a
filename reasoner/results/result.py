"""What `recover` returns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from reasoner.errors import ReasonerError
from reasoner.kernel.certificate import CODING, FORMAT
from reasoner.kernel.obstruction import whole_table
from reasoner.kernel.saving import term_parts
from reasoner.results.conclusion import Conclusion
from reasoner.results.report import result_text
from reasoner.results.wording import WordedStep
from reasoner.values.formula_text import expression_text
from reasoner.values.names import natural_key
from reasoner.values.verdict import Verdict

if TYPE_CHECKING:
    from reasoner.results.counterexample import Counterexample

__all__ = ["Result", "Verdict"]


class Result(Conclusion["Result"]):
    """A verdict with its evidence."""

    def counterexample(self) -> Counterexample:
        """Two models that give the same data and different answers."""
        if self.obstruction is None:
            raise ReasonerError(f"there is no counterexample, as the verdict is {self.verdict}")
        return self.obstruction.counterexample()

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON, from which `check` replays the evidence."""
        graph = self.graph
        whole: dict[str, Any] = {
            "format": FORMAT,
            "graph": str(graph),
            "query": str(self.query),
            "decided_for": str(whole_table(graph, self.query)),
            "verdict": str(self.verdict),
            "estimand": self.estimand and str(self.estimand),
            "reason": self.reason,
            "partially_observed": {
                name: graph.missing[name] for name in sorted(graph.missing, key=natural_key)
            },
            "coding": CODING,
        }
        if graph.selected:
            whole["selected"] = sorted(graph.selected, key=natural_key)
        if self.steps:
            whole["requires"] = list(self.requires)
            whole["derivation"] = list(map(_saved, self.derivation))
        if self.view is not None:
            whole["view"] = dict(self.view)
        if self.obstruction:
            whole["obstruction"] = self.obstruction.to_dict()
        if self.cases:
            whole["cases"] = [result.to_dict() for _, result in self.cases]
        return whole

    def __str__(self) -> str:
        return result_text(self)

    def __repr__(self) -> str:
        formula = f": {self.estimand}" if self.estimand else ""
        return f"<Result: {self.query} is {self.verdict}{formula}>"

    def _repr_html_(self) -> str:
        from reasoner.render.notebook import result_html

        return result_html(self)


def _saved(step: WordedStep) -> dict[str, Any]:
    return {
        "rule": step.rule,
        "term": expression_text(step.term),
        "equals": expression_text(step.equals),
        "because": step.because,
        "parts": term_parts(step.term),
        "arguments": list(map(list, step.arguments)),
    }
