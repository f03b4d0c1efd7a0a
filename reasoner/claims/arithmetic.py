"""Two ways to compute with arrays of fractions: exactly, to decide, and in floats, to report."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Any

import numpy as np
from flint import fmpz
from numpy.typing import NDArray

Cells = NDArray[Any]

# Below this size, Python inverts cell by cell faster than numpy raises all to a power.
_FEW_CELLS = 100


@dataclass(frozen=True)
class Residues:
    """Fractions modulo a prime. Two whose residues differ are certainly not equal."""

    prime: int

    @classmethod
    def draw(cls, random: Random) -> Residues:
        """The prime has 31 bits, so that a product of two residues fits in 64."""
        while not fmpz(candidate := random.randrange(2**30 + 1, 2**31, 2)).is_prime():
            pass
        return cls(candidate)

    def number(self, value: Fraction) -> Cells:
        return np.array(value.numerator * pow(value.denominator, -1, self.prime) % self.prime)

    def reduce(self, cells: Cells) -> Cells:
        return np.asarray(cells % self.prime)

    def invert(self, cells: Cells) -> Cells:
        if cells.size < _FEW_CELLS:
            inverses = [pow(cell, -1, self.prime) for cell in cells.ravel().tolist()]
            return np.array(inverses).reshape(cells.shape)
        # By Fermat's little theorem, the inverse is the power prime - 2.
        power = np.ones_like(cells)
        for bit in bin(self.prime - 2)[2:]:
            power = self.reduce(power * power)
            if bit == "1":
                power = self.reduce(power * cells)
        return power


class Floats:
    def number(self, value: Fraction) -> Cells:
        largest = Fraction(sys.float_info.max)
        return np.array(float(max(-largest, min(largest, value))))

    def reduce(self, cells: Cells) -> Cells:
        return np.asarray(cells)

    def invert(self, cells: Cells) -> Cells:
        return np.asarray(1 / cells)


Arithmetic = Residues | Floats
