"""Searches that need no solver."""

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


def postorder(start: Iterable[Item], step: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """The same, depth first from the last: each comes after those it leads to, but on a cycle."""
    finished, entered, pending = dict[Item, None](), set[Item](), list(start)
    while pending:
        if pending[-1] in entered:
            finished.setdefault(pending.pop())
        else:
            entered.add(item := pending[-1])
            pending += [other for other in step(item) if other not in entered]
    return list(finished)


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
