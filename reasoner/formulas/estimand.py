"""From a derivation to the formula that is printed, with its long pieces named."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from reasoner.errors import FormulaError
from reasoner.formulas.layout import Arranger, all_factors, names_read
from reasoner.formulas.names import Names
from reasoner.formulas.normal import Added, Factor, Joint, Piece, Powers, Summed, free_in, mentions
from reasoner.formulas.reading import Parts, Reader, key, plain, same_values
from reasoner.formulas.writer import Writer
from reasoner.syntax.trees import walk
from reasoner.values.expression import Probability, Step
from reasoner.values.formula import Formula
from reasoner.values.graph import Graph

# In characters, roughly: a formula that needs no pieces, and a piece too short to deserve a name.
_SHORT, _PLAIN = 200, 50
# What a further line costs the reader, and the length past which a line's characters count more.
_LINE, _WIDE = 25, 270
# Each try without a piece reads all the steps again. So many variables may be read in all.
_MOST_READ = 20_000


def build_estimand(steps: Sequence[Step], graph: Graph) -> Formula:
    """The formula for the first step's term, simplified by the laws of probability alone.

    The same steps always give the same formula.
    """
    builder = _Estimand(steps, graph)
    whole = builder.parts({})
    if builder.width(whole[None]) <= _SHORT:
        return builder.written(whole, short=True)
    if len(parts := builder.in_pieces(whole)) > 1:
        # Two pieces can look alike once an indicator is given a value.
        with suppress(FormulaError):
            return builder.written(parts)
    return builder.written(whole)


def normal_form(formula: Formula, selected: Iterable[str] = ()) -> Powers:
    """With every named part put in its place, and without `S=1` for each of `selected`."""
    parts = tuple(replace(part, term=None) for part in formula.definitions)
    return Reader(selected).formula(Formula(formula.body, parts), literal=False)[None]


class _Rereader(Reader):
    """For one derivation with many choices of pieces, most of which leave a step as it was."""

    def __init__(self, selected: Iterable[str]) -> None:
        super().__init__(selected)
        self._premises: dict[int, list[Piece]] = {}
        self._known: dict[object, tuple[Piece, Powers]] = {}

    def step(self, step: Step) -> tuple[Piece, Powers]:
        if (premises := self._premises.get(id(step))) is None:
            terms = (part for part in walk(step.equals) if isinstance(part, Probability))
            premises = self._premises[id(step)] = list(map(key, terms))
        question = id(step), *[tuple(self._solved.get(term, {}).items()) for term in premises]
        if (found := self._known.get(question)) is None:
            found = self._known[question] = super().step(step)
        return found


class _Estimand:
    def __init__(self, steps: Sequence[Step], graph: Graph) -> None:
        self._steps, self._names = steps, Names(graph)
        self._reader = _Rereader(graph.selected)
        self._widths: dict[Factor, int] = {}
        self._needs: tuple[set[str], set[Joint]] = set(), set()

    def parts(self, names: Mapping[Piece, Piece]) -> Parts:
        parts = self._reader.derivation(self._steps, lambda term, _: names.get(term))
        # Innermost first, so that no nesting is too deep to measure.
        for compound in self._reader.algebra.compounds.values():
            self._compound_width(compound)
        return parts

    def in_pieces(self, whole: Parts) -> Parts:
        """Name every piece that may deserve it, then take back the names that do not help."""
        names, parts = self._candidates()
        self._needs = _needs(whole)
        size = sum(len(step.term.outcomes) + len(step.term.given) for step in self._steps)
        for term in list(names)[: _MOST_READ // size]:
            fewer = {other: name for other, name in names.items() if other != term}
            other = self.parts(fewer) if fewer else whole
            if self._effort(other) <= self._effort(parts):
                names, parts = fewer, other
        return min(whole, parts, key=self._effort)

    def _effort(self, parts: Parts) -> tuple[int, int]:
        """What it asks of the data beyond the whole formula, and then how hard it is to read.

        Nothing cancels between pieces. A propensity that takes a sum is best on its own line.
        """
        (columns, patterns), (needed, widest) = _needs(parts), self._needs
        extra = len(columns - needed) + sum(not any(map(its.issubset, widest)) for its in patterns)
        effort = 0
        for term, product in parts.items():
            head = _width(term.free) if term else 0
            line = head + self.width(product)
            effort += line + 2 * max(0, line - _WIDE) + _LINE
            if term and self._names.are_indicators(term.outcomes) and not _is_flat(product):
                effort -= 2 * (head + _LINE)
        return extra, effort

    def written(self, parts: Parts, short: bool = False) -> Formula:
        """The formula of these parts, once the kernel's reader has found them in it again."""
        arrange = Arranger(self._recorded(), self._names).arrange
        body = arrange(parts[None])
        pieces = {term: arrange(parts[term]) for term in parts if term}
        query = (v.name for side in key(self._steps[0].term) for v in side if v.value is None)
        formula = Writer(self._names, short).formula(body, pieces, query)
        if self._reader.formula(formula, literal=True) != parts:
            raise FormulaError("a formula was laid out wrongly; please report this claim as a bug")
        return replace(formula, columns=self._names.columns(names_read(parts.values())))

    def _recorded(self) -> dict[tuple[Joint, Joint], None]:
        """The terms that are read from the data: all their variables, and their conditions."""
        solved, found = set(), dict[tuple[Joint, Joint], None]()
        for step in reversed(self._steps):
            for part in walk(step.equals):
                if isinstance(part, Probability) and part not in solved:
                    given = plain(part.given).difference(self._names.selected)
                    found[plain(part.outcomes) | given, given] = None
            solved.add(step.term)
        return found

    def width(self, product: Powers) -> int:
        """About how long its text is. Joints pair up, so one side of the bar holds every term."""
        above = below = others = 0
        for factor, power in product.items():
            if not isinstance(factor, frozenset):
                others += abs(power) * self._compound_width(factor)
            elif power > 0:
                above += power * _width(factor)
            else:
                below -= power * _width(factor)
        return others + max(above, below) + min(above, below) // 4

    def _compound_width(self, factor: Factor) -> int:
        if factor not in self._widths:
            if isinstance(factor, Summed):
                self._widths[factor] = _width(factor.bound) + self.width(factor.body)
            elif isinstance(factor, Added):
                self._widths[factor] = self.width(factor.left) + self.width(factor.right)
            else:
                self._widths[factor] = _width(mentions(factor))
        return self._widths[factor]

    def _candidates(self) -> tuple[dict[Piece, Piece], Parts]:
        """The terms whose products are not plain, each with the simplest equal term as its name."""
        ends = same_values(self._steps)
        equal: dict[Piece, list[Piece]] = {}
        for term, end in ends.items():
            equal.setdefault(end, []).append(term)
        names: dict[Piece, Piece] = {}
        root = ends[key(self._steps[0].term)]

        def name(term: Piece, product: Powers) -> Piece | None:
            single = _is_flat(product) and sum(map(abs, product.values())) <= 2
            if term not in equal or term == root or single or self.width(product) < _PLAIN:
                return None
            free = {variable for variable in free_in(product) if variable.value is None}
            if fitting := [t for t in equal[term] if not t.exposures and free <= t.free]:
                names[term] = min(fitting, key=lambda t: (len(t.free), len(t.actions)))
            return names.get(term)

        return names, self._reader.derivation(self._steps, name)


def _needs(parts: Parts) -> tuple[set[str], set[Joint]]:
    """The names in the recorded terms, and the sets of fixed values that these have."""
    joints = [factor for factor in all_factors(parts.values()) if isinstance(factor, frozenset)]
    names = {variable.name for variable in frozenset().union(*joints)}
    return names, set(map(_fixed, joints))


@lru_cache(maxsize=4096)
def _fixed(joint: Joint) -> Joint:
    return frozenset([variable for variable in joint if variable.value])


@lru_cache(maxsize=4096)
def _width(variables: Joint) -> int:
    """About how many characters a term on these variables takes."""
    return 3 + sum([len(name) + (4 if value else 3) for name, _, _, value in variables])


def _is_flat(product: Powers) -> bool:
    return not any(isinstance(factor, Summed | Added) for factor in product)
