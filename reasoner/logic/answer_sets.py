"""The models of a program that needs a search."""

from reasoner.logic.asp import Program

Atom = tuple[str, tuple[int, ...]]


class Solver(Program):
    pass
