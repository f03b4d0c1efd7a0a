"""The spellings that make a name an indicator or a proxy, and those that leave it open.

They say nothing of a name unless it `is_notable`, which is all that the printer has to know.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

_Patterns = tuple[re.Pattern[str], ...]

_ITSELF = (re.compile(r"(.+)"),)
_INDICATOR = (re.compile(r"[RrM]_(.+)"), re.compile(r"(.+)_miss"))
_PROXY = re.compile(r"(.+?)(?:_obs|_star|star|\*)")
_MARK = r"(?:is[_. ]?)?(?:missingness|missing|miss|observed)|is[_. ]?(?:nan?|null)"
_LIKE_INDICATOR = (
    re.compile(r"(?:r|m|mis|obs|(?:is[_. ])?na)[_. ](.+)", re.IGNORECASE),
    re.compile(rf"(?:{_MARK})(?:[_. ](?:in|of)[_. ]|[_. ])?(.+)", re.IGNORECASE),
    re.compile(rf"(.+?)(?:[_. ]?(?:mis|{_MARK})|[_.](?:r|m|nan?))", re.IGNORECASE),
)
_LIKE_PROXY = (
    re.compile(r"(.+?)[_. ]?(?:obs|observed|star|proxy|\*)", re.IGNORECASE),
    re.compile(r"obs[_.](.+)", re.IGNORECASE),
)
# Names for the values of a variable that has no node under its bare name.
_VERSION = (*_LIKE_PROXY, re.compile(r"(.+)[_. ](?:true|full|complete|latent)", re.IGNORECASE))
_PUNCTUATION = re.compile(r"[\s()\[\]?:^-]+")


class Spellings:
    """Reads a name in the light of the other names of its graph."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._indexes: dict[_Patterns, dict[str, list[str]]] = {}

    def indicated(self, name: str) -> str | None:
        """X, for `R_X`, `r_X`, `M_X` or `X_miss`."""
        return next((stem for stem in _stems(_INDICATOR, name) if stem in self._names), None)

    def proxied(self, name: str) -> str | None:
        """X, for `X_obs`, `Xstar`, `X_star` or `X*`."""
        match = _PROXY.fullmatch(name)
        return match[1] if match and match[1] in self._names else None

    def perhaps_indicated(self, name: str) -> Iterator[str]:
        """X, for `Rx`, `m_X`, `X_missing` and the like."""
        plain = _PUNCTUATION.sub(" ", name).strip()
        for stem in (*_stems(_LIKE_INDICATOR, name), *_stems(_LIKE_INDICATOR, plain)):
            yield from self.twins(stem) or ([] if self.proxy_stem(name) else self.versions(stem))
        stem = name[1:]
        # `race` beside `ace` is two words, but `rx` beside `x` is not.
        if stem and (name[0] in "RM" or (name[0] in "rm" and (len(stem) < 3 or stem[0].isupper()))):
            spelled = (stem, stem[0].swapcase() + stem[1:])
            yield from (other for other in spelled if other in self._names)

    def twins(self, stem: str) -> list[str]:
        """The names that differ from this one in letter case, or in stops and spaces around it."""
        return self._with_stem(_ITSELF, stem)

    def versions(self, stem: str) -> list[str]:
        """`X_obs`, `X_true` and the like, for X."""
        return self._with_stem(_VERSION, stem)

    @staticmethod
    def indicator_stem(name: str) -> str | None:
        """What is left of a name without the mark of an indicator, whether or not it is a node."""
        return next(iter(_stems(_INDICATOR, name)), None)

    @staticmethod
    def proxy_stem(name: str) -> str | None:
        """What is left of a name without anything like the mark of a proxy."""
        return next(iter(_stems(_LIKE_PROXY, name)), None)

    def _with_stem(self, patterns: _Patterns, stem: str) -> list[str]:
        if patterns not in self._indexes:
            index = self._indexes[patterns] = {}
            for name in self._names:
                for its in _stems(patterns, name):
                    index.setdefault(_fold(its), []).append(name)
        return self._indexes[patterns].get(_fold(stem), [])


def _fold(name: str) -> str:
    return name.casefold().strip(". ")


def _stems(patterns: _Patterns, name: str) -> list[str]:
    return [match[1] for pattern in patterns if (match := pattern.fullmatch(name))]
