"""Run the benchmark, or export one of its families."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from benchmarks.families import FAMILIES, Claim
from benchmarks.report import Results
from benchmarks.suite import (
    BASELINES,
    FEATURES,
    SIMULATED,
    claims_in,
    installed_baselines,
    run_family,
    run_feature,
)


def read_arguments(words: list[str] | None) -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    listing = f"families ({', '.join(FAMILIES)}) and features ({', '.join(FEATURES)})"
    add("parts", nargs="*", metavar="PART", help=f"{listing}; all but {SIMULATED}* by default")
    add("--quick", action="store_true", help="a few claims of each family")
    add("--seed", type=int, default=0, help="another seed draws other claims")
    add("--export", action="store_true", help="print the claims as JSON Lines, and run nothing")
    add("--claims", type=Path, metavar="FILE", help="JSON Lines to run as the one family named")
    add("--baselines", nargs="*", choices=BASELINES, default=BASELINES, help="all by default")
    add("--dosearch-claims", type=int, metavar="N", help="all by default, and 3 with --quick")
    add("--ananke-python", default=sys.executable, metavar="PATH", help="a Python that has ananke")
    add("-o", "--output", type=Path, default=Path("benchmarks/results"), metavar="FOLDER")
    arguments = parser.parse_args(words)
    for part in arguments.parts:
        if part not in FAMILIES and part not in FEATURES:
            parser.error(f"{part!r} is none of the {listing}")
    if arguments.claims and (len(arguments.parts) != 1 or arguments.parts[0] not in FAMILIES):
        parser.error("--claims needs one family, whose baselines and targets then apply")
    if arguments.claims and not arguments.claims.is_file():
        parser.error(f"there is no file {arguments.claims}")
    arguments.parts = arguments.parts or [
        *FAMILIES,
        *(name for name in FEATURES if not name.startswith(SIMULATED)),
    ]
    return arguments


def claims_of(family: str, arguments: Namespace) -> list[Claim]:
    if arguments.claims:
        return claims_in(arguments.claims)
    return FAMILIES[family](arguments.seed, arguments.quick)


def run(arguments: Namespace) -> int:
    dosearch_claims = arguments.dosearch_claims or (3 if arguments.quick else None)
    baselines = installed_baselines(arguments.baselines, dosearch_claims, arguments.ananke_python)
    folder = arguments.output
    folder.mkdir(parents=True, exist_ok=True)
    # Files are written after each part, so that an interrupted run keeps what it measured.
    results = Results()
    for family in filter(FAMILIES.__contains__, arguments.parts):
        results.add_family(family, run_family(family, claims_of(family, arguments), baselines))
        results.write(folder)

    # Each solver's process imports this module, and matplotlib must not count as its memory.
    from benchmarks.plots import write_plots

    write_plots(results.families, folder)
    for feature in filter(FEATURES.__contains__, arguments.parts):
        results.features[feature] = run_feature(feature, arguments.quick)
        results.write(folder)
    print(results.markdown(), end="")
    return int(bool(results.conflicts))


def main(words: list[str] | None = None) -> int:
    arguments = read_arguments(words)
    if not arguments.export:
        return run(arguments)
    for family in filter(FAMILIES.__contains__, arguments.parts):
        for claim in claims_of(family, arguments):
            print(json.dumps(claim))
    return 0


if __name__ == "__main__":
    sys.exit(main())
