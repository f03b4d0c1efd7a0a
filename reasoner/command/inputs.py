"""The arguments and the output that several subcommands share."""

from __future__ import annotations

import json
import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from reasoner.errors import GraphError, ReasonerError
from reasoner.syntax import limits
from reasoner.syntax.graphs import parse_graph, read_graph
from reasoner.syntax.suggestions import closest
from reasoner.values.graph import Graph

# Marks that graph text has and file names seldom do.
_GRAPH_MARKS = re.compile(r'->|<-|[→←↔;{}\n"]')
# One word, a path, or a name with an extension.
_FILE_NAME = re.compile(r"\S+|.*[/\\].*|.*\.[A-Za-z]+")
_DESIGN_OPTIONS = {
    "weights": "sampling weights",
    "counts": "how many people each row stands for",
    "strata": "the strata of a survey",
    "psu": "its primary sampling units, or the person where one has several rows",
}


def add_graph(parser: ArgumentParser) -> None:
    parser.add_argument("graph", metavar="GRAPH", help="a file, - for standard input, or the text")


def add_question(parser: ArgumentParser) -> None:
    add_graph(parser)
    parser.add_argument("query", metavar="QUERY", help='such as "P(Y | Z, do(X))"')


def add_time_limit(parser: ArgumentParser, default: float = 10, meaning: str = "seconds") -> None:
    meaning += f" (default: {default})"
    parser.add_argument("--time-limit", metavar="S", type=float, default=default, help=meaning)


def add_data(parser: ArgumentParser, required: bool = True) -> None:
    """The data file, and the options that `data_options` collects."""
    parser.add_argument(
        "data",
        metavar="DATA",
        nargs=None if required else "?",
        help="a CSV, TSV, Excel, Parquet, Stata, SPSS or SAS file",
    )
    group = parser.add_argument_group("data")
    for option, meaning in _DESIGN_OPTIONS.items():
        group.add_argument(f"--{option}", metavar="COLUMN", help=meaning)

    def repeated(option: str, metavar: str, meaning: str, **more: Any) -> None:
        meaning += "; may be repeated"
        group.add_argument(
            option, action="append", default=[], metavar=metavar, help=meaning, **more
        )

    repeated("--na", "[NAME=]CODE", "one more code for missing, in one column or in all")
    repeated("--bins", "NAME=K", "cut into K quantiles, or at edges such as age=40,60", type=_bins)
    repeated("--categorical", "COLUMN", "take its cells as categories, as they are written")
    repeated("--numeric", "COLUMN", "take its cells as amounts")
    group.add_argument("--encoding", metavar="NAME", help="of the file, such as cp1252 or utf-16")


def data_options(arguments: Namespace, *more: str) -> dict[str, Any]:
    """The keyword arguments of every function that takes data, and `more` under their names."""
    codes: dict[str | None, list[str]] = {}
    for text in arguments.na:
        name, _, code = text.rpartition("=")
        codes.setdefault(name.strip(' "') or None, []).append(code)
    plain = (*_DESIGN_OPTIONS, "categorical", "numeric", "encoding", *more)
    options = {option: getattr(arguments, option) for option in plain}
    return options | {"na": codes, "bins": dict(arguments.bins)}


def data_words(arguments: Namespace) -> list[str]:
    """The data file and its options, for another command that is to read it alike."""
    given = [(option, getattr(arguments, option)) for option in (*_DESIGN_OPTIONS, "encoding")]
    for option in ("na", "categorical", "numeric"):
        given += ((option, text) for text in getattr(arguments, option))
    for name, cuts in arguments.bins:
        text = cuts if isinstance(cuts, int) else ",".join(map(str, cuts))
        given.append(("bins", f"{name}={text}"))
    return [arguments.data, *(f"--{option}={text}" for option, text in given if text is not None)]


def as_json(saved: object) -> str:
    return json.dumps(saved, indent=2, ensure_ascii=False)


def load_graph(argument: str) -> Graph:
    """The graph in a file, on standard input (`-`), or in the argument itself."""
    if argument == "-":
        return parse_graph(read_text(argument, limits.MAX_CHARACTERS + 1))
    # Unlike Path.exists, this takes text that is too long for a file name.
    if os.path.exists(argument):  # noqa: PTH110
        return read_graph(argument)
    if not _GRAPH_MARKS.search(argument) and _FILE_NAME.fullmatch(argument):
        raise GraphError(f"there is no file {argument}. {_hint(Path(argument))}")
    return parse_graph(argument)


def read_text(argument: str, most: int = -1) -> str:
    """The text of a file, or of standard input for `-`."""
    piped = argument == "-"
    try:
        source = standard_input() if piped else argument
        with open(source, encoding="utf-8-sig", closefd=not piped) as file:
            return file.read(most)
    except UnicodeDecodeError:
        raise ReasonerError(f"{source_name(argument)} is not UTF-8 text") from None


def standard_input() -> int:
    if sys.stdin is None:
        raise ReasonerError("standard input is closed")
    return sys.stdin.fileno()


def source_name(argument: str) -> str:
    return "standard input" if argument == "-" else argument


def _hint(path: Path) -> str:
    try:
        meant = closest(path.name, (entry.name for entry in path.parent.iterdir()), cutoff=0.75)
    except OSError:
        meant = None
    if meant:
        return f"Did you mean {path.with_name(meant)}?"
    return "If this is the text of a graph, end it with a semicolon."


def _bins(text: str) -> tuple[str, int | list[float]]:
    name, _, cuts = text.rpartition("=")
    try:
        bins = int(cuts) if cuts.isdecimal() else [float(edge) for edge in cuts.split(",") if edge]
    except ValueError:
        bins = []
    if not name or bins == []:
        raise ArgumentTypeError(
            f"write a count, as in age=4, or edges, as in age=40,60, not {text}"
        )
    return name.strip(' "'), bins
