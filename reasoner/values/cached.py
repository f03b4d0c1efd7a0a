"""A property that is computed once for each object."""

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, overload

Computed = TypeVar("Computed")


class cached_property(Generic[Computed]):
    """`functools.cached_property` without its lock.

    On Python 3.11 that lock is shared by all instances, and a child forked while another thread
    holds it waits for ever. Here two threads may both compute the value, which does no harm.
    """

    def __init__(self, compute: Callable[[Any], Computed]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...

    @overload
    def __get__(self, instance: object, owner: type | None = None) -> Computed: ...

    def __get__(self, instance: object, owner: type | None = None) -> Self | Computed:
        if instance is None:
            return self
        # Straight into `__dict__`, which frozen dataclasses allow and later look-ups find first.
        value = instance.__dict__[self.name] = self.compute(instance)
        return value
