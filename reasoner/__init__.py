"""Decide whether a query can be estimated from data with missing values, and estimate it."""

from importlib import import_module
from typing import Any

# Names load on first use, because pandas and networkx alone take longer than most answers.
_MODULES = {
    "errors": ("ReasonerError", "GraphError", "QueryError", "FormulaError", "DataError"),
    "values.graph": ("Graph",),
    "values.query": ("Query",),
    "values.formula": ("Formula",),
    "syntax": ("parse_graph", "read_graph", "parse_query", "parse_formula", "from_networkx"),
    "results.result": ("Result", "Verdict"),
    "answer": ("recover",),
    "render.rendering": ("draw",),
    "certificates.checking": ("check", "explain_check"),
    "estimation": ("estimate", "Estimate", "NoEstimateError"),
    "bounding.analysis": ("bounds",),
    "varying": ("sensitivity",),
    "falsification.implied": ("implications",),
    "falsification.testing": ("falsify",),
    "batch.frame": ("verify",),
    "advice.diagnosis": ("diagnose",),
    "advice.repair": ("repairs",),
    "advice.assumed": ("assumptions",),
    "clusters.enumeration": ("compatible_graphs",),
    "clusters.abstraction": ("abstract", "is_compatible", "merge_indicators"),
    "clusters.counting": ("count_compatible",),
    "clusters.criterion": ("joint_criterion",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reasoner' has no attribute {name!r}")
    value = getattr(import_module(f"reasoner.{_HOMES[name]}"), name)
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return list(__all__)
