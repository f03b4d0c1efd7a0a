"""Sets of nodes as integers: bit n stands for node n."""

from collections.abc import Iterable, Iterator
from itertools import combinations, compress, count
from typing import TypeVar

Nodes = int
Item = TypeVar("Item")

_DIGITS = bytes.maketrans(b"01", b"\0\1")


def singles(nodes: Nodes) -> Iterator[Nodes]:
    """Each member as a set of its own, lowest first.

    >>> list(singles(0b1010))
    [2, 8]
    """
    while nodes:
        lowest = nodes & -nodes
        yield lowest
        nodes ^= lowest


def numbers(nodes: Nodes) -> list[int]:
    return list(members(nodes, count()))


def members(nodes: Nodes, items: Iterable[Item]) -> Iterator[Item]:
    """The items at the places that the set holds.

    >>> list(members(0b1010, "abcd"))
    ['b', 'd']
    """
    return compress(items, f"{nodes:b}".encode().translate(_DIGITS)[::-1])


def pairs_among(nodes: Nodes, pairs: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """The pairs of numbers that have both ends in the set."""
    return [(one, other) for one, other in pairs if nodes >> one & nodes >> other & 1]


def union(sets: Iterable[Nodes]) -> Nodes:
    total = 0
    for nodes in sets:
        total |= nodes
    return total


def subsets(nodes: Nodes, most: int) -> Iterator[Nodes]:
    """The subsets with one to `most` members, smallest first."""
    each = list(singles(nodes))
    for size in range(1, min(most, len(each)) + 1):
        yield from map(sum, combinations(each, size))
