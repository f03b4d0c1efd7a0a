"""Reading saved evidence, in which nothing can be taken on trust, not even its shape."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from reasoner.errors import ReasonerError

Saved = Mapping[str, Any]
Value = TypeVar("Value")
SIDES = ("outcomes", "given", "actions", "exposures")


class Rejected(Exception):
    """The evidence is at fault, and the message says where. Any other error is the checker's."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Name the place of a fault in the evidence."""
    try:
        yield
    except (Rejected, ReasonerError) as fault:
        raise Rejected(f"{place}: {fault}") from None


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Rejected(otherwise)


def field(saved: Saved, key: str, kind: type[Value]) -> Value:
    value = saved.get(key)
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise Rejected(f'"{key}" is missing, or is not of type {kind.__name__}')
    return value


def items(values: object, kind: type[Value], name: str = "a list") -> list[Value]:
    if not isinstance(values, list) or any(type(value) is not kind for value in values):
        raise Rejected(f"{name} must be a list of items of type {kind.__name__}")
    return values
