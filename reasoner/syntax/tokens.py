"""A cursor over the tokens of a text, which can say where an error lies."""

from __future__ import annotations

import re
from itertools import islice
from typing import ClassVar, NoReturn
from unicodedata import normalize

from reasoner.errors import ReasonerError
from reasoner.syntax.limits import MAX_CHARACTERS, TOO_LONG
from reasoner.values.names import WORD, is_word

END = ""
QUOTED = r'"(?:[^"\\\r\n]|\\[^\r\n])*+"|“[^”\r\n]{1,500}”'
_ESCAPE = re.compile(r'\\(["\\])')
_HYPHENATED = re.compile(rf"{WORD}(?:-{WORD})+")
_QUOTE_HINTS = {
    '"': "a quoted name must hold some text and close on its line",
    "'": 'names take double quotes, as in "sleep hours"',
}
_QUOTE_HINTS |= dict.fromkeys(['""', "“", "”"], _QUOTE_HINTS['"'])
_QUOTE_HINTS |= dict.fromkeys("‘’`", _QUOTE_HINTS["'"])


def unquote(token: str) -> str | None:
    """The name that a token spells, or None if it is no name."""
    if is_word(token):
        return token
    if len(token) > 2 and token[0] in '"“':
        return _ESCAPE.sub(r"\1", token[1:-1])
    return None


class Tokens:
    """Tokens are plain strings. Their places are worked out only when there is an error."""

    # Its one group is the token.
    pattern: ClassVar[re.Pattern[str]]
    error: ClassVar[type[ReasonerError]]
    subject: ClassVar[str]

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise self.error(f"a {self.subject} must be text, not {type(text).__name__}")
        if len(text) > MAX_CHARACTERS:
            raise self.error(TOO_LONG)
        text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.text = normalize("NFC", text)
        self.tokens: list[str] = self.pattern.findall(self.text)
        # Two, so that looking one token ahead is always safe.
        self.tokens += (END, END)
        self.at = 0

    @property
    def token(self) -> str:
        return self.tokens[self.at]

    def take(self, *choices: str) -> bool:
        """Pass the next token if it is one of the choices."""
        found = self.tokens[self.at] in choices
        self.at += found
        return found

    def expect(self, token: str, expected: str = "") -> None:
        if not self.take(token):
            self.unexpected(expected or f"'{token}'")

    def name(self, expected: str = "a name") -> str:
        name = unquote(self.tokens[self.at])
        if name is None:
            self.unexpected(expected)
        self.at += 1
        return name

    def unexpected(self, expected: str) -> NoReturn:
        token = self.token
        if token in _QUOTE_HINTS:
            self.fail(_QUOTE_HINTS[token])
        if token == "-" and self.at and is_word(self.tokens[self.at - 1]):
            whole = _HYPHENATED.match(self.text, self._offset(self.at - 1))
            if whole:
                self.fail(f'a name with a hyphen needs quotes: "{whole[0]}"', self.at - 1)
        found = {END: f"the end of the {self.subject}", "\n": "the end of the line"}
        self.fail(f"expected {expected}, but found {found.get(token, repr(token[:60]))}")

    def fail(self, cause: str, at: int | None = None) -> NoReturn:
        offset = self._offset(self.at if at is None else at)
        line = self.text.count("\n", 0, offset) + 1
        column = offset - self.text.rfind("\n", 0, offset)
        raise self.error(f"{self.subject}, line {line}, column {column}: {cause}")

    def _offset(self, at: int) -> int:
        match = next(islice(self.pattern.finditer(self.text), at, None), None)
        return match.start(1) if match else len(self.text.rstrip())
