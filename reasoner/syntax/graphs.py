"""Graphs from text and from files."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

from reasoner.errors import GraphError
from reasoner.graph import Graph
from reasoner.syntax import limits
from reasoner.syntax.assembly import assemble
from reasoner.syntax.statements import GraphReader
from reasoner.syntax.validation import validate_graph


def parse_graph(text: str) -> Graph:
    """Read graph text, or a dagitty model. Raises a GraphError that names the place and cause.

    >>> graph = parse_graph("Age -> Weight; Age -> R_Weight")
    >>> graph.missing
    {'Weight': 'R_Weight'}
    """
    graph = assemble(GraphReader(text).read())
    validate_graph(graph)
    return graph


def read_graph(path: str | PathLike[str]) -> Graph:
    """Read a graph from a UTF-8 file."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            return parse_graph(file.read(limits.MAX_CHARACTERS + 1))
    except OSError as error:
        raise GraphError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise GraphError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except GraphError as error:
        raise GraphError(f"{path}: {str(error).removeprefix('graph, ')}") from None


def as_graph(graph: Graph | str | PathLike[str]) -> Graph:
    """A graph as it is, parsed from its text, or read from a `Path`."""
    if isinstance(graph, Graph):
        return graph
    return read_graph(graph) if isinstance(graph, PathLike) else parse_graph(graph)
