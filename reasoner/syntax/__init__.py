"""From text to values: graphs, queries and formulas, read and checked."""

from reasoner.syntax.formulas import parse_formula
from reasoner.syntax.graphs import parse_graph, read_graph
from reasoner.syntax.networks import from_networkx
from reasoner.syntax.queries import parse_query

__all__ = ["from_networkx", "parse_formula", "parse_graph", "parse_query", "read_graph"]
