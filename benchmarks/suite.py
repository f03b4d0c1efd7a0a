"""Which solver runs on which family, and which features are measured."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from time import strftime
from typing import NamedTuple

from benchmarks import features
from benchmarks.families import Claim
from benchmarks.solvers.ananke_full_law import has_ananke, run_ananke
from benchmarks.solvers.dosearch import has_dosearch, run_dosearch
from benchmarks.solvers.ours import run_ours
from benchmarks.solvers.outcome import Outcome, Runs
from benchmarks.targets import Row
from reasoner import parse_graph

BASELINES = ("recoverall", "dosearch", "ananke")
FEATURES = [module.name for module in iter_modules(features.__path__)]
# Long simulations whose figures do not depend on the machine, so they run only when named.
SIMULATED = "simulated_"


class Baseline(NamedTuple):
    run: Callable[[list[Claim]], list[Outcome]]
    families: tuple[str, ...]
    # It is given this many claims from the start of a family, or all of them.
    most: int | None = None


def installed_baselines(
    names: list[str], dosearch_claims: int | None, ananke_python: str
) -> dict[str, Baseline]:
    found = {}
    if "recoverall" in names:
        run = partial(run_ours, method="recoverall")
        found["recoverall"] = Baseline(run, ("small", "full-law", "sparse"))
    if "dosearch" in names and has_dosearch():
        found["dosearch"] = Baseline(run_dosearch, ("small",), dosearch_claims)
    if "ananke" in names and has_ananke(ananke_python):
        found["ananke"] = Baseline(partial(run_ananke, python=ananke_python), ("full-law",))
    for name in names:
        if name not in found:
            announce(f"{name} is not installed, so it is left out")
    return found


def run_family(family: str, claims: list[Claim], baselines: dict[str, Baseline]) -> Runs:
    announce(f"{family}: reasoner on {len(claims)} claims")
    runs = {"reasoner": run_ours(claims)}
    for name, (run, families, most) in baselines.items():
        if family in families:
            announce(f"{family}: {name} on {len(claims[:most])} claims")
            if outcomes := run(claims[:most]):
                runs[name] = outcomes
    return runs


def run_feature(name: str, quick: bool) -> list[Row]:
    announce(f"feature: {name}")
    return list(import_module(f"benchmarks.features.{name}").measure(quick))


def claims_in(path: Path) -> list[Claim]:
    """The claims of a JSON Lines file, each with an `id` and a `size`."""
    lines = path.read_text(encoding="utf-8").splitlines()
    return [
        {"id": f"{path.stem}-{number}", "size": len(parse_graph(claim["graph"]).variables)} | claim
        for number, claim in enumerate(map(json.loads, filter(str.strip, lines)))
    ]


def announce(message: str) -> None:
    print(strftime("%H:%M:%S"), message, file=sys.stderr, flush=True)
