"""What a search offers the kernel for a "yes". For a "no" it offers an `Obstruction`."""

from typing import NamedTuple

from reasoner.kernel.rules import Rewrite
from reasoner.logic.structure import Structure
from reasoner.values.graph import Graph


class Proof(NamedTuple):
    """Each rewrite comes before those of its premises."""

    structure: Structure
    rewrites: tuple[Rewrite, ...]


class Cover(NamedTuple):
    """For a cluster graph: a proof in each of enough compatible graphs."""

    cases: tuple[tuple[Graph, Proof], ...]
