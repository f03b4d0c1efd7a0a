"""How names are written and ordered."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

# `\w` lacks the combining marks of Latin, Hebrew, Arabic, Indic and Thai letters.
WORD = r"[\w.\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0eff]+"

is_word = re.compile(WORD).fullmatch
is_decimal = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?").fullmatch
_has_mark = re.compile(
    r"^\W*(?:(?:r|m|mis|obs|nan?)[\W_]|(?:is[\W_]*)?(?:miss|observed)|is[\W_]*n[au])"
    r"|(miss?|missing(ness)?|obs(erved)?|star|proxy|\*|[_. ](?:r|m|nan?|is_?n\w+))\W*$",
    re.IGNORECASE,
).search
says_latent = re.compile(
    r"(?:unobserved|unmeasured|latent|hidden)[_. ]?(?:confound(?:ers?|ing)|common[_. ]?causes?)",
    re.IGNORECASE,
).fullmatch
_DIGITS = re.compile(r"([0-9]+)")


@lru_cache(maxsize=1 << 15)
def quote(name: str) -> str:
    """Write a name so that it reads back.

    >>> print(quote("age"), quote("blood group"))
    age "blood group"
    """
    if is_word(name):
        return name
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


@lru_cache(maxsize=1 << 15)
def natural_key(name: str) -> tuple[tuple[str, ...], str]:
    """Order names as people do: by letters whatever their case, and by numbers' size.

    >>> sorted(["x10", "Y", "x2"], key=natural_key)
    ['x2', 'x10', 'Y']
    """
    parts = _DIGITS.split(name.casefold())
    parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
    return tuple(parts), name


def is_notable(name: str, names: Collection[str]) -> bool:
    """Whether it may be read as an indicator or a proxy, as `x_obs` may, or `Rx` beside `x`."""
    stems = (name[1:], name[1:2].swapcase() + name[2:]) if name[0] in "RMrm" else ()
    return bool(_has_mark(name)) or any(stem in names for stem in stems)


def listed(names: Iterable[str]) -> str:
    """Names in natural order, with commas between."""
    return ", ".join(map(quote, sorted(names, key=natural_key)))
