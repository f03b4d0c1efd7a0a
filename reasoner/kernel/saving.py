"""Evidence in the form that `certificate` reads."""

from dataclasses import is_dataclass
from typing import Any, get_type_hints

from reasoner.kernel.certificate import SIDES
from reasoner.kernel.obstruction import Witness
from reasoner.values.expression import Probability


def saved_witness(witness: Witness) -> dict[str, Any]:
    return {"kind": type(witness).__name__.lower(), **_written(witness)}


def _written(value: Any) -> Any:
    if hasattr(value, "_asdict") or is_dataclass(value):
        return {name: _written(getattr(value, name)) for name in get_type_hints(type(value))}
    if isinstance(value, dict):
        return {name: _written(its) for name, its in value.items()}
    return list(map(_written, value)) if isinstance(value, tuple) else value


def term_parts(term: Probability) -> dict[str, Any]:
    sides = (term.outcomes, term.given, term.actions, term.exposures)
    names = {name: [v.name for v in side] for name, side in zip(SIDES, sides, strict=True)}
    return names | {"values": {v.name: v.value for side in sides for v in side if v.value}}
