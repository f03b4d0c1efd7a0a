"""dosearch (Tikka, Hyttinen and Karvanen 2021) through R, with its heuristic on.

It has R=1 for observed where we have R=0. Only its verdict is read, which does not depend on that.
"""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

from benchmarks.families import Claim
from benchmarks.families.sketch import query_text
from benchmarks.solvers.outcome import CAP, Outcome
from benchmarks.solvers.plain import PlainClaim, plain_claims

# It takes 30 nodes, and counts a second one for each variable, indicator and proxy.
MOST_NODES = 15


def has_dosearch() -> bool:
    probe = ["Rscript", "-e", "library(dosearch)"]
    return bool(shutil.which("Rscript")) and not subprocess.call(probe, stderr=subprocess.DEVNULL)


def run_dosearch(claims: list[Claim]) -> list[Outcome]:
    taken = [
        plain
        for plain in plain_claims(claims)
        if len(plain.graph.nodes) + len(plain.graph.missing) <= MOST_NODES
    ]
    printed = subprocess.check_output(
        ["Rscript", str(Path(__file__).with_suffix(".R")), str(CAP)],
        input="".join(map(dosearch_line, taken)),
        text=True,
    )
    outcomes = []
    for plain, line in zip(taken, printed.splitlines(), strict=True):
        found, seconds = line.split()
        if float(seconds) >= CAP:
            outcomes.append(Outcome(plain.claim, "timeout", CAP))
        else:
            # Its search is incomplete for missing data, so finding nothing is not a "no".
            verdict = "recoverable" if found == "TRUE" else "unknown"
            outcomes.append(Outcome(plain.claim, verdict, float(seconds)))
    return outcomes


def dosearch_line(plain: PlainClaim) -> str:
    _, graph, query = plain
    names = plain.names("v", "v", "r")
    data = [names[node] + "*" * (node in graph.missing) for node in sorted(graph.nodes)]
    parts = (query.outcomes, query.given, query.actions)
    edges = [f"{names[a]} -> {names[b]}" for a, b in sorted(graph.directed)]
    edges += [f"{names[a]} <-> {names[b]}" for a, b in sorted(graph.bidirected)]
    fields = [
        query_text(data),
        query_text(*([names[name] for name in part] for part in parts)),
        ";".join(edges),
        ", ".join(f"{names[r]} : {names[v]}" for v, r in sorted(graph.missing.items())),
    ]
    return "\t".join(fields) + "\n"
