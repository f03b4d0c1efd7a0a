"""Graphs, queries and formulas as text: read, checked and printed."""

from reasoner.syntax.formulas import parse_formula
from reasoner.syntax.graphs import as_graph, as_path, parse_graph, read_graph
from reasoner.syntax.networks import from_networkx, to_networkx
from reasoner.syntax.queries import as_query, parse_query
from reasoner.syntax.validation import validate_graph
from reasoner.values.formula_text import expression_text, formula_text, variable_text
from reasoner.values.graph_text import graph_text, sorted_edges
from reasoner.values.latex import expression_latex, formula_latex, name_latex
from reasoner.values.names import closest, listed, natural_key, quote
from reasoner.values.query import query_term, query_text

__all__ = [
    "as_graph",
    "as_path",
    "as_query",
    "closest",
    "expression_latex",
    "expression_text",
    "formula_latex",
    "formula_text",
    "from_networkx",
    "graph_text",
    "listed",
    "name_latex",
    "natural_key",
    "parse_formula",
    "parse_graph",
    "parse_query",
    "query_term",
    "query_text",
    "quote",
    "read_graph",
    "sorted_edges",
    "to_networkx",
    "validate_graph",
    "variable_text",
]
