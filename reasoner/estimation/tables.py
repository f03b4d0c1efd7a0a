"""Run a program with every mean taken in its own stratum.

Steps are evaluated from the top down, at the values that are asked for and only there. So memory
follows the rows and the formula, not the product of all levels.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from math import prod

import numpy as np

from reasoner.data.arrays import Array
from reasoner.data.survey import EXTREME_WEIGHT
from reasoner.estimation.compiler import Compiler, times
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.program import (
    NOTHING,
    Key,
    Known,
    Mean,
    Operation,
    Total,
    Use,
    Uses,
    keys_of,
    pins_of,
    propensity,
    recorded,
    term_text,
)
from reasoner.estimation.rows import Frame, Rows, pieces
from reasoner.estimation.solution import Influence, Notes, Request, Solution
from reasoner.estimation.tape import Add, Fixed, Mass, Multiply, Operand, Tape, Vector
from reasoner.formulas.normal import Joint
from reasoner.values.names import listed

# The most combinations of values that are held at once, unless the data have more rows.
MOST_ENTRIES = 2**21
# Up to this many, carrying zeros along costs less than finding them.
FEW_ENTRIES = 2**13
# The most influence values that are kept, which are merged rows times cells.
MOST_INFLUENCES = 2**25
# Draws are replayed together, up to this many values at once.
MOST_REPLAYED = 2**17
_NAMED_STRATA = 5
# With fewer people, a stratum hides over 5% of its variance.
_THIN = 20


def compile_tables(request: Request, compiler: Compiler) -> tuple[Uses, Uses]:
    """The formula's value, and its total over the outcomes."""
    value = compiler.close(request.total(compiler, request.summed, True, {}))
    if request.pinned:
        return value, ()
    few = prod(compiler.columns[key.name].size for key in request.listed) <= FEW_ENTRIES
    keys = request.summed if few else request.summed + request.listed
    total = compiler.close(request.total(compiler, keys, False, {}))
    return value, ((compiler.total(request.listed, [(1, times(total))]), 1),) if few else total


class Tables:
    """A formula's value in each cell: normalised, and averaged over its free variables."""

    def __init__(
        self, request: Request, compiler: Compiler, rows: Rows, mass: Array, debias: bool
    ) -> None:
        program, steps = compile_tables(request, compiler), Strata(compiler, rows, mass)
        self.request, self.steps, self.mass, self.debias = request, steps, mass, debias
        free = recorded(steps.graph, request.free)
        values, law = steps.groups(free)[0], steps.masses(free)
        if not values.size:
            values = Frame.grid({key: np.zeros(1, np.int8) for key in request.free})
        steps.check(request.cells.size * values.size, [*request.cells.columns, *request.free])
        frame = request.cells.cross(values)
        self.shape = request.cells.size, values.size
        law_at = Multiply(Operand(law, np.tile(np.arange(values.size), request.cells.size)))
        self.results = [*(steps.product(part, frame) for part in program), law_at]
        self.tape = Tape(*self.results)
        steps.values.clear()  # They refer back to the steps, which would keep both alive.

    def _numbers(self) -> tuple[Array, list[Array], Array]:
        """The cells, their derivatives by each result, and the free values that count."""
        value, total, law = np.broadcast_arrays(
            *(vector.numbers.reshape(*self.shape, -1) for vector in self.results)
        )
        sound = ~np.isnan(value) if self.request.pinned else total > 0
        # Where other cells are unknown, the known ones stand as the formula gives them.
        as_given = ~sound & np.isnan(total) & (not self.request.summed)
        divisor = np.where(as_given, 1, np.where(total > 0, total, np.nan))
        law = law if self.request.free else np.ones(law.shape)
        law = np.where((law * sound).any(axis=1, keepdims=True), law * sound, law)
        share, each = law / law.sum(axis=1, keepdims=True), value / divisor
        cells = np.where(share == 0, 0, share * each).sum(axis=1)
        spread = (each - cells[:, None]) * (law > 0) / law.sum(axis=1, keepdims=True)
        return cells, [share / divisor, -share * each / divisor * ~as_given, spread], sound

    def draw(self, masses: Array) -> Array:
        """The cells, with a column for each of the masses'."""
        cells = []
        for draws in pieces(np.arange(masses.shape[1]), MOST_REPLAYED // self.tape.longest):
            self.tape.replay(masses[:, draws[0] : draws[-1] + 1])
            cells.append(self._numbers()[0])
        return np.hstack(cells)

    def solve(self) -> Solution:
        numbers, _, sound = self._numbers()
        cells = numbers[:, 0]
        if not self.debias:
            return Solution(cells, [], Notes())
        remarks = list(self._causes(cells))
        if np.any(sound.any(axis=1) & ~sound.all(axis=1)):
            free = listed(key.name for key in self.request.free)
            remarks.append(f"Values of {free} at which the formula is undefined were skipped.")
        weight, where = self.steps.heaviest
        if weight > EXTREME_WEIGHT:
            remarks.append(f"Extreme weights: one row stands for {weight:,.0f} {where}.")
        notes = self.steps.notes(remarks)
        return Solution(cells, self.influences(), notes)

    def influences(self) -> list[Influence]:
        numbers, slopes, _ = self._numbers()
        cells = numbers[:, 0]
        size, known = len(self.mass), np.flatnonzero(~np.isnan(cells))
        largest = max(size, self.tape.longest)
        if size * len(cells) > MOST_INFLUENCES or largest * len(known) > 8 * MOST_INFLUENCES:
            return []
        parts = {NOTHING: np.zeros((len(cells), size))}
        for chunk in pieces(known, MOST_ENTRIES // largest):
            seeds = {}
            for vector, slope in zip(self.results, slopes, strict=True):
                seed = np.zeros((*self.shape, len(chunk)))
                seed[chunk, :, np.arange(len(chunk))] = np.nan_to_num(slope[chunk, :, 0])
                seeds[vector] = seed.reshape(len(vector.value), -1) * (vector.order == 0)
            for groups, adjoint in self.tape.backward(seeds):
                given = groups.given if len(cells) <= 64 else NOTHING
                if given not in parts:
                    parts[given] = np.zeros((len(cells), size))
                # The rows of no group take a last entry, of zero.
                of_row = np.full(size, -1)
                of_row[groups.rows] = groups.groups
                shares = np.pad(adjoint.T * self.mass.sum(), [(0, 0), (0, 1)])
                parts[given][chunk] += shares.take(of_row, axis=1)
        return [Influence(given, part.T[:, :, None]) for given, part in parts.items()]

    def _causes(self, cells: Array) -> Iterator[str]:
        """What the data lack, for some of the cells that are unknown."""
        unknown = np.flatnonzero(np.isnan(cells))
        causes: dict[str, None] = {}
        for cell in unknown[:: 1 + len(unknown) // (2 * _NAMED_STRATA)]:
            entries = cell * self.shape[1] + np.arange(self.shape[1])
            blamed = (
                vector.blame(int(entry))
                for vector in self.results[:2]
                for entry in entries[np.isnan(vector.numbers[entries, 0])]
            )
            cause = next(blamed, "the formula's values do not add up to a positive total")
            causes[f"NA where a stratum is empty: {cause}."] = None
        yield from list(causes)[:_NAMED_STRATA]
        if causes:
            yield 'Fewer levels, or model="flexible" (--model flexible), may fill empty strata.'


class Strata:
    """Evaluates steps at the rows of frames."""

    def __init__(self, compiler: Compiler, rows: Rows, mass: Array) -> None:
        self.graph, self.rows, self.mass = compiler.graph, rows, mass
        self.amounts = compiler.amounts
        # The most rows that one row stands for, and where.
        self.heaviest = (1.0, "")
        self._groups: dict[Joint, tuple[Frame, Array, Array]] = {}
        self._strata: dict[Joint, None] = {}
        self.values: dict[object, Vector] = {}
        self._orders: dict[Operation, tuple[int, int]] = {}

    def groups(self, joint: Joint) -> tuple[Frame, Array, Array]:
        """The values of a joint's keys that occur, the rows that have one, and which each has."""
        if joint not in self._groups:
            chosen = self.rows.where(joint) & (self.mass > 0)
            codes = {key: self.rows.columns[key.name].codes[chosen] for key in keys_of(joint)}
            frame, groups = Frame(int(chosen.sum()), codes).distinct()
            self._groups[joint] = frame, np.flatnonzero(chosen).astype(np.int32), groups
        return self._groups[joint]

    def masses(self, joint: Joint, given: Joint = NOTHING) -> Mass:
        frame, rows, groups = self.groups(joint)
        return Mass(self.mass, rows, groups, frame.size, given)

    def notes(self, remarks: list[str]) -> Notes:
        notes = Notes(remarks=remarks)
        for joint in self._strata:
            notes.used |= self.rows.where(pins_of(joint))
            _, rows, groups = self.groups(joint)
            sizes = np.bincount(groups, self.rows.people[rows])
            if keys_of(joint) and (few := (sizes < _THIN)[groups]).any():
                notes.thin.append(np.full(self.rows.size, -1, np.int32))
                notes.thin[-1][rows[few]] = groups[few]
        return notes

    def product(
        self, product: Uses, frame: Frame, *others: Operand, sign: int = 1, scale: float = 1
    ) -> Vector:
        """`sign` is negative where the product ends up as a divisor."""
        factors, weights, texts = list(others), np.ones(1), list[str]()
        if scale != 1 or not (product or others):
            factors.append(Operand(_fixed(np.full(frame.size, float(scale)), vanishes=True)))
        for use, power in product:
            factors.append(factor := self._use(use, frame, sign * power)._replace(power=power))
            if power < 0 and (step := propensity(use)) and keys_of(step.given):
                weights, texts = weights / factor.value(1), [*texts, self._text(step)]
        vector = Multiply(*factors)
        if texts:
            most = weights[(vector.numbers != 0) & np.isfinite(weights)].max(initial=1)
            self.heaviest = max(self.heaviest, (most, f"by {' '.join(texts)}"))
        return vector

    def _use(self, use: Use, frame: Frame, sign: int) -> Operand:
        step, columns = use.step, [frame.columns[key] for key in use.keys]
        if isinstance(step, Known):
            return Operand(_fixed(step.function(*columns).astype(float), not step.carries))
        frame = Frame(frame.size, dict(zip(step.inputs, columns, strict=True)))
        if isinstance(step, Mean) and step.event and frame.size > MOST_ENTRIES // 8:
            return Operand(self._chance(step, frame))  # which spares a copy of a large frame
        frame, places = frame.distinct()
        digest = blake2b(b"".join(column.tobytes() for column in frame.columns.values())).digest()
        if (call := (step, sign > 0, frame.size, digest)) not in self.values:
            if isinstance(step, Total):
                longer, origin = self._extend(frame, list(step.over))
                parts = {self.product(t, longer, sign=sign, scale=k): origin for k, t in step.terms}
                self.values[call] = Add(parts, frame.size, any(k < 0 for k, _ in step.terms))
            elif isinstance(step, Mean):
                self.values[call] = self._mean(step, frame, sign)
        return Operand(self.values[call], places)

    def _mean(self, step: Mean, frame: Frame, sign: int) -> Vector:
        if step.event:
            return self._chance(step, frame)
        over = keys_of(step.over)
        entries, (low, high) = frame.size * self._count(over), self._order(step.target)
        # Values that no row has add nothing, unless the target may divide by zero there.
        listable = not any(key.name in self.amounts for key in over)
        if listable and entries <= (MOST_ENTRIES if low < 0 or (sign < 0 < high) else FEW_ENTRIES):
            longer, origin = self._extend(frame, over)
            terms = self.product(
                step.target, longer, Operand(self._chance(step, longer)), sign=sign
            )
            return Add({terms: origin}, frame.size)
        self._weigh(step)
        longer, origin, partners = self._join(step, frame)
        masses = Operand(self.masses(step.given | step.over, step.given), partners)
        order = np.full(frame.size, 1 + (low if low < 0 or sign > 0 else high))
        lost = Fixed(np.full(frame.size, np.nan), order, lambda at: self._lost(step, frame, at))
        terms = self.product(step.target, longer, masses, sign=sign)
        total = Add({terms: origin, lost: np.arange(frame.size)}, frame.size)
        return Multiply(Operand(total), self._look_up(step, step.given, frame, -1))

    def _chance(self, step: Mean, frame: Frame) -> Vector:
        if keys_of(outcomes := step.event | step.over):
            self._weigh(step)
        cell = self._look_up(step, step.given | outcomes, frame, 1)
        return Multiply(cell, self._look_up(step, step.given, frame, -1))

    def _look_up(self, step: Mean, joint: Joint, frame: Frame, power: int) -> Operand:
        self._strata |= dict.fromkeys([step.given, step.given | pins_of(step.event)])
        places, masses = self.groups(joint)[0].find(frame), self.masses(joint, step.given)
        return Operand(masses, places, power, lambda at: self._lack(step, joint, frame, at))

    def _weigh(self, step: Mean) -> None:
        """Note how many rows a recorded one stands for, in each of a factor's strata."""
        keys, pins = keys_of(step.given), pins_of(step.given)
        exposed = recorded(self.graph, keys)
        if keys and pins - exposed and all(pin.value == "0" for pin in pins):
            strata, everyone = self.groups(step.given)[0], self.groups(exposed)[0]
            if strata.size:
                total = self.masses(exposed).value[everyone.find(strata), 0]
                weights = total / self.masses(step.given).value[:-1, 0]
                codes = {key: own[weights.argmax()] for key, own in strata.columns.items()}
                where = f"in {self._text(step)} where {self.rows.describe(codes)}"
                self.heaviest = max(self.heaviest, (weights.max(), where))

    def _extend(self, frame: Frame, keys: list[Key]) -> tuple[Frame, Array]:
        """Each row with all levels of some keys, and the row that each new one extends."""
        self.check(frame.size * self._count(keys), [*frame.columns, *keys])
        levels = Frame.grid({key: self.rows.levels(key.name) for key in keys})
        return frame.cross(levels), np.repeat(np.arange(frame.size), levels.size)

    def _join(self, step: Mean, frame: Frame) -> tuple[Frame, Array, Array]:
        """As `_extend`, with just the values that occur in each row's stratum, and their groups."""
        cells = self.groups(step.given | step.over)[0]
        asked, own, count = frame.only(keys_of(step.given)).align(cells)
        sizes = np.bincount(own, minlength=count)
        counts = sizes[asked]
        self.check(counts.sum(), [*frame.columns, *step.over])
        origin = np.repeat(np.arange(frame.size), counts)
        shift = (sizes.cumsum() - sizes)[asked] - (counts.cumsum() - counts)
        order = np.argsort(own, kind="stable").astype(np.int32)
        partners = order[shift[origin] + np.arange(len(origin))]
        added = cells.only(keys_of(step.over)).take(partners).columns
        return Frame(len(origin), {**frame.take(origin).columns, **added}), origin, partners

    def _order(self, product: Uses) -> tuple[int, int]:
        """The least and the greatest order that a product has at any values."""
        ends = [sorted(power * end for end in self._ends(use.step)) for use, power in product]
        return sum(end[0] for end in ends), sum(end[1] for end in ends)

    def _ends(self, step: Operation) -> tuple[int, int]:
        if step not in self._orders:
            ends = [(0, int(not step.carries))]
            if isinstance(step, Total):
                orders = ((k, *self._order(term)) for k, term in step.terms)
                ends = [(low, high + (k < 0)) for k, low, high in orders]
            elif isinstance(step, Mean) and step.event:
                cells, strata = (self.groups(j)[0] for j in (step.given | step.event, step.given))
                ends = [(0, int(cells.size < strata.size * self._count(keys_of(step.event))))]
            elif isinstance(step, Mean):
                ends = [self._order(step.target)]
            self._orders[step] = min(end[0] for end in ends), max(end[1] for end in ends)
        return self._orders[step]

    def _lost(self, step: Mean, frame: Frame, at: int) -> str:
        """Why the values that a join skipped matter."""
        for use, power in step.target:
            if power < 0 and (zero := propensity(use)) and self._ends(zero)[1]:
                strata = self.groups(zero.given)[0]
                empty = self._chance(zero, strata).order.argmax()
                return self._lack(zero, zero.given | zero.event, strata, int(empty))
        if self._order(step.target)[0] < 0:
            return f"the sum of {self._text(step)} divides by a chance that no row supports"
        return self._lack(step, step.given, frame, at)

    def _lack(self, step: Mean, joint: Joint, frame: Frame, at: int) -> str:
        codes = {key: frame.columns[key][at] for key in keys_of(joint)}
        stratum = self.rows.describe(codes, pins_of(joint))
        return (
            f"no row has {stratum}, which {self._text(step)} needs" if joint else "no row is left"
        )

    def _text(self, step: Mean) -> str:
        return term_text(step.event | step.over, step.given, self.graph.missing)

    def _count(self, keys: Iterable[Key]) -> float:
        return prod(float(self.rows.columns[key.name].size) for key in keys)

    def check(self, size: float, keys: Iterable[Key]) -> None:
        if size > (limit := max(MOST_ENTRIES, 8 * self.rows.size)):
            raise NoEstimateError(
                f"the formula needs more than {limit:,} combinations of"
                f" {listed({key.name for key in keys})} at once."
                " Ask about fewer variables, choose values for some, or use fewer levels"
            )


def _fixed(numbers: Array, vanishes: bool) -> Fixed:
    zero = (numbers == 0) & vanishes
    return Fixed(np.where(zero, np.nan, numbers), zero)
