"""Graphs in other tools' formats, which must not be read as graph text."""

from __future__ import annotations

import re

_USE_NETWORKX = "load it with networkx and give it to from_networkx"
# These are tried only on text that does not parse, to say what it is.
_FORMATS = (
    (
        r"(?:dagify|tidy_dagitty|ggdag)\s*\(",
        "this is R code for ggdag; print its result in R, and give the dagitty model that it"
        " shows, dag { ... }",
    ),
    (r"dagitty\s*\(", "this is R code; give only the dagitty model in its quotes, dag { ... }"),
    (
        r"(?m)^[\w. ]+~",
        "a formula such as Y ~ X + Z is no edge; write {X, Z} -> Y, or give a dagitty model",
    ),
    (r"\A\s*(?:graph|flowchart) +[TBLR][DBTLR]\b", "this is Mermaid; write each edge as A -> B"),
    (r"\A\s*Graph Nodes:", "this is Tetrad's format; write each edge as A -> B or A <-> B"),
    (r"\A\s*<[?a-z]", f"this is XML; if it is GraphML or GEXF, {_USE_NETWORKX}"),
    (r'\A\s*\{\s*"\w+"\s*:', f"this is JSON; {_USE_NETWORKX}"),
    (r"label\s*=\s*<", 'a label in HTML is not read; write label="..." or leave it out'),
)
_EDGE_COLUMNS = ("from", "source", "parent", "cause", "tail")

is_old_dagitty = re.compile(r"\s*(?:\S+ [1EOAU]{1,2}(?: @\S+)? *\n){2,}+\s*\n[^<>]*\Z").match
is_gml = re.compile(r"graph(?<!\wgraph)\s*\[[^\[\]{}]*\bnode\s*\[").search


def other_format(text: str) -> str | None:
    """What to do about text that is in a format that we know and do not read."""
    return next((advice for pattern, advice in _FORMATS if re.search(pattern, text)), None)


def is_table(lines: list[list[str]]) -> bool:
    """Whether lines of bare names are a list of edges or a matrix, and no list of nodes."""
    rows = [line for line in lines if len(line) > 1]
    if len(rows) < 2:
        return False
    names = [name for row in rows for name in row]
    return len(set(names)) < len(names) or any(row[0].lower() in _EDGE_COLUMNS for row in rows)
