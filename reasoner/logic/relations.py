"""The questions on a graph that a search asks, and that checking an answer does not."""

from reasoner.logic.structure import Structure


class Relations(Structure):
    pass
