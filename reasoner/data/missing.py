"""Cells that mean missing, and those that may."""

from __future__ import annotations

import re

import numpy as np

from reasoner.data.arrays import Array

# How R, Python and SAS write a missing value.
MARKERS = frozenset({"NA", "NaN", "nan", "NAN", "<NA>", "NaT", "."})
# Stata's and SAS's codes that also say why a value is missing.
REASONS = frozenset(
    f".{form(letter)}" for letter in "abcdefghijklmnopqrstuvwxyz_" for form in (str, str.upper)
)

# What MySQL and spreadsheets, in several languages, write where they have no value.
NO_VALUE = re.compile(r"\\N|#N/[ABD]|#NV|#[¡¿]?[^\W\d][\w/]*[!?]|###+|Err:5\d\d")
_LOOKS_MISSING = re.compile(
    r"n/?a|n\.a\.?|null|\\n|\(?(missing|blank)\)?|[-–—?.]+|#[\w/]+[!?]?|[+-]?inf(inity)?"
    r"|unknown|refused|do(n['’]?t| not) know|no (answer|response)"
    r"|not (answered|applicable|asked|ascertained|stated)|inapplicable|unk|nask|asku|\.[a-z]",
    re.IGNORECASE,
)
_NINES = [int(digit * length) for digit in "789" for length in range(2, 8)]
_CODES = [8, 9, 97, 98, 997, 998, 9997, 9998, *_NINES, -7, -8, -9, *(-n for n in _NINES)]


def looks_missing(text: str) -> bool:
    return bool(_LOOKS_MISSING.fullmatch(text.strip()))


def far_codes(numbers: Array) -> Array:
    """Which numbers are customary codes for missing, further from the rest than those spread.

    >>> far_codes(np.array([-99, 20, 77, 85, 999])).tolist()
    [True, False, False, False, True]
    """
    customary = numbers == numbers.round()
    customary[customary] = np.isin(numbers[customary], _CODES)
    if not customary.any() or len(rest := numbers[~customary]) < 2:
        return np.zeros(len(numbers), bool)
    low, high = rest.min(), rest.max()
    return np.asarray(customary & ((numbers < 2 * low - high) | (numbers > 2 * high - low)))
