"""The command `reasoner`. Each subcommand is a module with `add_arguments` and `run`."""

from __future__ import annotations

import gc
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from reasoner.errors import ReasonerError

_SUBCOMMANDS = {
    "recover": "decide whether a query can be estimated, and give its formula",
    "check": "replay the evidence in a saved result",
    "advise": "list repairs after a no, and assumptions after a yes",
    "estimate": "compute a query from a data file",
    "bounds": "bound a query that cannot be estimated",
    "sensitivity": "show how far an assumption can fail",
    "falsify": "test a graph against a data file, or list what it implies",
    "verify": "check a file of claimed verdicts and formulas",
    "compatible": "list or count the graphs that a cluster graph allows",
    "draw": "draw a graph as a picture",
}
_EXAMPLE = 'example: reasoner recover "X -> Y; Y -> R_X" "P(X, Y)"'

_BAD_INPUT = 2
# What a shell reports for a program that SIGINT or SIGPIPE has ended.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand, and return the exit status."""
    if isinstance(sys.stdout, TextIOWrapper):
        # Graphs and results are read back as UTF-8, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _run(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("reasoner: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except ReasonerError as error:
        return _fail(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}")
    except MemoryError:
        return _fail("the input needs more memory than this machine has")
    return status


def _run(argv: Sequence[str]) -> int:
    parser = ArgumentParser(
        prog="reasoner",
        description="Decide whether a query can be estimated from data with missing values.",
        epilog=_EXAMPLE,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in _SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        # Only the chosen one is imported: some need libraries that take a second to load.
        if name in argv[:1]:
            # Imports leave no garbage, and to look for it then and at exit slows a short run.
            gc.disable()
            module = import_module(f"reasoner.command.{name}")
            gc.freeze()
            gc.enable()
            module.add_arguments(subparser)
            return int(module.run(subparser.parse_args(argv[1:])))
    if parser.parse_args(argv).version:
        from importlib.metadata import version

        print(f"reasoner {version('recoverability-reasoner')}")
        return 0
    parser.print_help(sys.stderr)
    return _BAD_INPUT


def _fail(message: str) -> int:
    print(f"reasoner: error: {message}", file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:
        _discard_output()
    return _BAD_INPUT


def _discard_output() -> None:
    """Keep Python from failing once more when it flushes standard output at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
