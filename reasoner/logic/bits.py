"""Sets of nodes as integers: bit n stands for node n."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import combinations
from operator import or_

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
    return [one.bit_length() - 1 for one in singles(nodes)]


def union(sets: Iterable[Nodes]) -> Nodes:
    return reduce(or_, sets, 0)


def subsets(nodes: Nodes, most: int) -> Iterator[Nodes]:
    """The subsets with one to `most` members, smallest first."""
    each = list(singles(nodes))
    for size in range(1, min(most, len(each)) + 1):
        yield from map(sum, combinations(each, size))
