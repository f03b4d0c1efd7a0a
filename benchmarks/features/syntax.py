"""How fast graphs are read, printed, refused and drawn."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from random import Random
from time import process_time
from timeit import repeat

from benchmarks.targets import Row, row
from reasoner import ReasonerError, parse_formula, parse_graph, parse_query
from reasoner.render.rendering import graph_svg


def random_graph(variables: int, edges: int) -> str:
    """A seeded graph in which a fifth of the variables are partially observed."""
    random = Random(0)
    names = [f"V{number}" for number in range(variables)]
    names += [f"R_{name}" for name in names[::5]]
    pairs: set[tuple[int, ...]] = set()
    while len(pairs) < edges:
        pairs.add(tuple(sorted(random.sample(range(len(names)), 2))))
    return "\n".join(names + [f"{names[tail]} -> {names[head]}" for tail, head in sorted(pairs)])


def _refused(parse: Callable[[str], object], text: str) -> None:
    with suppress(ReasonerError):
        parse(text)
        raise AssertionError("input past the limit was accepted")


def measure(quick: bool) -> list[Row]:
    small = "X -> Y; X -> R_Y; Y -> R_X; X <-> Y; R_X <-> R_Y"
    medium = random_graph(300, 600)
    graph, drawn = parse_graph(medium), parse_graph(random_graph(42, 75))
    names = "{" + " ".join(f"V{number}" for number in range(5000)) + "}"
    jobs: list[tuple[str, Callable[[], object], int, str]] = [
        ("Parse a claim of 2 variables", lambda: parse_query("P(Y | do(X))", small), 200, "0.15"),
        ("Parse 300 variables and 600 edges", lambda: parse_graph(medium), 10, "a few"),
        ("Print 300 variables and 600 edges", lambda: str(graph), 10, ""),
        ("Refuse 25 million edges", lambda: _refused(parse_graph, f"{names} -> {names}"), 1, ""),
        ("Refuse 100,000 nested brackets", lambda: _refused(parse_formula, "(" * 100_000), 1, ""),
        ("Draw 51 nodes and 75 edges as SVG", lambda: graph_svg(drawn), 1, ""),
    ]
    if not quick:
        large = random_graph(5000, 200_000)
        jobs.append(("Parse 5,000 variables and 200,000 edges", lambda: parse_graph(large), 1, ""))
    rows = []
    for name, job, calls, target in jobs:
        seconds = min(repeat(job, timer=process_time, number=calls, repeat=3)) / calls
        rows.append(row(name, 1000 * seconds, "ms", target))
    return rows
