"""Reading saved evidence, in which nothing can be taken on trust, not even its shape."""

from collections.abc import Mapping
from typing import Any, TypeVar

Value = TypeVar("Value")


class Rejected(Exception):
    """The evidence is at fault, and the message says where. Any other error is the checker's."""


def field(saved: Mapping[str, Any], key: str, kind: type[Value]) -> Value:
    value = saved.get(key)
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise Rejected(f'"{key}" is missing, or is not of type {kind.__name__}')
    return value


def items(values: object, kind: type[Value], name: str = "a list") -> list[Value]:
    if not isinstance(values, list) or any(type(value) is not kind for value in values):
        raise Rejected(f"{name} must be a list of items of type {kind.__name__}")
    return values
