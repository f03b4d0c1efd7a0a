"""From text to values: graphs, queries and formulas, read and checked."""

from importlib import import_module
from typing import Any

from reasoner.syntax.formulas import parse_formula
from reasoner.syntax.graphs import parse_graph, read_graph
from reasoner.syntax.networks import from_networkx
from reasoner.syntax.queries import parse_query

__all__ = ["from_networkx", "parse_formula", "parse_graph", "parse_query", "read_graph"]

_MOVED = {
    "syntax.graphs": "as_graph as_path",
    "syntax.queries": "as_query",
    "syntax.validation": "validate_graph",
    "values.formula_text": "expression_text variable_text",
    "values.graph_text": "graph_text",
    "values.latex": "expression_latex name_latex",
    "values.names": "closest listed natural_key quote sorted_edges",
    "values.query": "query_term",
}


def __getattr__(name: str) -> Any:
    for module, names in _MOVED.items():
        if name in names.split():
            return getattr(import_module(f"reasoner.{module}"), name)
    raise AttributeError(name)
