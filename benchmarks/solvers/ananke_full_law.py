"""ananke's test of the full law (Nabi, Bhattacharya and Shpitser 2020).

ananke needs older libraries than we do, so it runs under an interpreter of its own.
"""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from benchmarks.families import Claim
from benchmarks.solvers.outcome import Outcome
from benchmarks.solvers.plain import PlainClaim, plain_claims


def has_ananke(python: str) -> bool:
    probe = [python, "-c", "import ananke.identification"]
    return not subprocess.call(probe, stderr=subprocess.DEVNULL)


def run_ananke(claims: list[Claim], python: str) -> list[Outcome]:
    taken = [each for each in plain_claims(claims) if set(each.query.outcomes) == each.graph.nodes]
    printed = subprocess.check_output(
        [python, str(Path(__file__).with_name("ananke_worker.py"))],
        input=json.dumps([ananke_graph(plain) for plain in taken]),
        text=True,
    )
    return [
        Outcome(plain.claim, "recoverable" if identified else "not_recoverable", seconds)
        for plain, (identified, seconds) in zip(taken, json.loads(printed), strict=True)
    ]


def ananke_graph(plain: PlainClaim) -> list[object]:
    """Vertices and edges, under the prefixes by which ananke tells kinds of node apart."""
    names = plain.names("V", "X_", "R_")
    proxies = [name.replace("X_", "Xp_") for name in names.values() if name.startswith("X_")]
    return [
        [*names.values(), *proxies],
        [(names[a], names[b]) for a, b in sorted(plain.graph.directed)],
        [(names[a], names[b]) for a, b in sorted(plain.graph.bidirected)],
    ]
