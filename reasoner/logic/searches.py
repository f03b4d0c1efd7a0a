"""Two searches that need no solver."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


def closure(start: Iterable[Item], step: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """The items, and all that steps lead to from them, nearest first."""
    found = list(seen := dict.fromkeys(start))
    for item in found:
        new = dict.fromkeys(other for other in step(item) if other not in seen)
        seen |= new
        found += new
    return found


def fewest(items: list[Item], enough: Callable[[list[Item]], bool]) -> list[Item]:
    """Drop ever shorter runs of the items, while the rest are enough."""
    run = len(items)
    while run > 1:
        run = 1 if run < 12 else run // 4
        start = 0
        while start < len(items):
            rest = items[:start] + items[start + run :]
            if enough(rest):
                items = rest
            else:
                start += run
    return items
