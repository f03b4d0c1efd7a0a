"""Replay the evidence in a saved result."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from reasoner.certificates.checking import examine
from reasoner.command.inputs import read_text, source_name
from reasoner.errors import ReasonerError

_EXPECTED = "expected the output of `reasoner recover --json`"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("result", metavar="RESULT", help="a file from `recover --json`, or -")


def run(arguments: Namespace) -> int:
    holds, sentence = examine(_load(arguments.result))
    print(sentence)
    return 0 if holds else 1


def _load(argument: str) -> dict[str, Any]:
    place = source_name(argument)
    try:
        result = json.loads(read_text(argument))
    except json.JSONDecodeError as error:
        place += f", line {error.lineno}, column {error.colno}"
        raise ReasonerError(f"{place}: this is not JSON ({error.msg}); {_EXPECTED}") from None
    except (RecursionError, ValueError):
        raise ReasonerError(f"{place} is past the limits of JSON; {_EXPECTED}") from None
    for key in ("graph", "query", "verdict"):
        if not isinstance(result, dict) or key not in result:
            raise ReasonerError(f'{place} has no "{key}"; {_EXPECTED}')
    return dict(result)
