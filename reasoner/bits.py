"""Sets of nodes as integers: bit n stands for node n."""

from collections.abc import Iterable, Iterator
from itertools import combinations

Nodes = int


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
    return [single.bit_length() - 1 for single in singles(nodes)]


def union(sets: Iterable[Nodes]) -> Nodes:
    total = 0
    for nodes in sets:
        total |= nodes
    return total


def subsets(nodes: Nodes, most: int) -> Iterator[Nodes]:
    """The subsets with one to `most` members, smallest first."""
    members = list(singles(nodes))
    for size in range(1, min(most, len(members)) + 1):
        yield from map(sum, combinations(members, size))
