"""Names and labels that speak of missingness, in markup or in words of the user's own."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from unicodedata import normalize

_MARKUP = (
    (r"^<(?=[^<>]*<)(.*)>$", r"\1"),
    (r"(?i)<sub>", "_"),
    # Unicode has no subscript y, and this gamma stands in for it.
    ("ᵧ", "_y"),
    (r"\\(?:math[a-z]+|text[a-z]*|rm|bf|it|bm|boldsymbol|operatorname|ensuremath)\b *", ""),
    (r"(?i:<br\b[^<>]*>)|\\[nlr]|\s", " "),
    (r"</?[A-Za-z][^<>]*>|\\[()]|[\\${}]", ""),
    (r"(?<=_) +", ""),
)
# Capitals part words, as in `acheMissing` and `RIncome`.
_WORD = re.compile(r"NaN|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+|\*")
# These are words even where nothing parts them from the next, as in `achemiss`.
_GLUED = re.compile(r"missing(?:ness|s)?|(?<!dis)(?<!re)miss(?![a-z])")
_IS_NA = re.compile(r"(?<![a-z])is[\W_]?(?:nan?|null)(?![a-z])", re.IGNORECASE)
_SAYS_MISSING = {"miss", "missing", "missings", "missingness", "isna"}
# Many an ordinary variable has one of these.
_MARKS = _SAYS_MISSING | {
    *("r", "m", "mis", "na", "nan", "null", "obs", "observed", "star", "*", "indicator"),
    *("recorded", "measured", "available", "known", "unknown", "censored", "dropout"),
    *("response", "responded", "nonresponse", "answered", "refused", "skipped"),
}
_FILLERS = {
    *("is", "was", "not", "in", "of", "for", "on", "the", "whether", "has"),
    *("ind", "flag", "dummy", "status", "value", "values", "data"),
    *("tilde", "bar", "hat", "italic", "bold"),
}
_is_near_miss = re.compile(r"near[\W_]?miss", re.IGNORECASE).search


def plain(text: str) -> str:
    """What a drawing shows, without LaTeX, HTML or percent-encoding.

    >>> plain("$R_{Y}$"), plain("R<sub>Y</sub>"), plain("R%20Y")
    ('R_Y', 'R_Y', 'R Y')
    """
    if text.isascii() and text.isidentifier():
        return text
    from html import unescape
    from urllib.parse import unquote

    # `unescape` alone would raise on a number of thousands of digits.
    shown = re.sub(r"&#?\w{1,10};", lambda entity: unescape(entity[0]), unquote(text))
    for pattern, replacement in _MARKUP:
        shown = re.sub(pattern, replacement, shown)
    return normalize("NFKC", shown).strip() or text


def _words(text: str) -> list[str]:
    text = _GLUED.sub(lambda word: f" {word[0]} ", _IS_NA.sub(" isna ", text))
    return [word.casefold() for word in _WORD.findall(text)]


def has_mark(text: str) -> bool:
    return not _MARKS.isdisjoint(_words(text))


def says_missing(text: str) -> bool:
    """Whether the text seldom means anything but an indicator."""
    said = text.startswith("R_") or not _SAYS_MISSING.isdisjoint(_words(text))
    return said and not _is_near_miss(text)


class Subjects:
    """Finds the variable that a text with a mark is about, by the words that they share."""

    def __init__(self, texts: Iterable[tuple[str, str]]) -> None:
        """Each variable comes with its name or a label."""
        self._having: dict[Collection[str], set[str]] = defaultdict(set)
        for name, text in texts:
            words = frozenset(_words(text)) - _FILLERS
            for key in () if says_missing(text) else (words, *words):
                self._having[key].add(name)

    def of(self, name: str, text: str) -> tuple[str | None, bool]:
        """The variable, if any, and whether the node is likely to be its indicator."""
        words, said = _words(text), says_missing(text)
        rest = [word for word in words if word not in _MARKS and word not in _FILLERS]
        if not rest or (not said and "".join(rest).isdigit()):
            return None, False
        if same := self._having[frozenset(rest)] - {name}:
            return min(same), said
        some = [self._having[word] for word in rest]
        found = set.intersection(*some) or (max(some, key=bool) if said else set())
        # A label may tell of the node's own gaps, and `missing_teeth` is no indicator.
        likely = said and name not in found and words != ["missing", *rest]
        return min(found - {name}, default=None), likely
