"""The tokens of graph text, and the phrases that mean the same wherever they stand."""

from __future__ import annotations

import re
from typing import NoReturn

from reasoner.errors import GraphError
from reasoner.syntax import limits
from reasoner.syntax.draft import Tags
from reasoner.syntax.lookalikes import is_old_dagitty
from reasoner.syntax.tags import gives_role
from reasoner.syntax.tokens import END, QUOTED, Tokens, unquote
from reasoner.values.names import WORD, is_word

ARROWS = {"->": "->", "→": "->", "<-": "<-", "←": "<-", "<->": "<->", "↔": "<->"}
OTHER_EDGES = frozenset({"--", "@->", "<-@", "@-@", "@--", "--@"})
_BENT_ARROW = re.compile("[-–—−]?[<>]|[~⟶⟵⟷⇒➔]")
# In dagitty, a backslash continues a string on the next line, and + joins strings.
_PIECE = r'"(?:[^"\\\n]|\\[\s\S])*+"'
_STRING = rf"{_PIECE}(?:\s*\+\s*{_PIECE})*|{QUOTED}"
_needs_tidying = re.compile(r"[#/+\\]").search
ENDS = frozenset({"\n", ";", "}", END})


class GraphTokens(Tokens):
    pattern = re.compile(
        rf"({WORD}\*?|<?->|[;\n]|<-@?|@-[-@>]|--@?|{_STRING}|(?:#|//).*|/\*(?s:.*?)(?:\*/|\Z)|\S)"
    )
    error = GraphError
    subject = "graph"

    def __init__(self, text: str) -> None:
        # Counting is far quicker than reading up to the limit.
        if isinstance(text, str) and max(text.count("->"), text.count("<-")) > limits.MAX_EDGES:
            raise GraphError(limits.TOO_MANY_EDGES)
        super().__init__(text)
        if is_old_dagitty(self.text):
            self.fail("this is dagitty's old format; load it in dagitty and copy the model code")
        if _needs_tidying(self.text):
            self._tidy()

    def _tidy(self) -> None:
        """Join strings and turn comments into line breaks. Every token keeps its place."""
        for at, token in enumerate(self.tokens):
            if token.startswith("/*") and not token.endswith("*/"):
                self.fail("this comment is never closed", at)
            if token.startswith(("#", "//", "/*")):
                self.tokens[at] = "\n"
            elif token.startswith('"') and len(token) > 1:
                joined = "".join(piece[1:-1] for piece in re.findall(_PIECE, token))
                self.tokens[at] = '"' + joined.replace("\\\n", "") + '"'

    def unexpected(self, expected: str) -> NoReturn:
        rest = "".join(self.tokens[self.at : self.at + 2])
        if _BENT_ARROW.match(rest) and self.token not in ARROWS:
            self.fail("the edges are ->, <- and <->, with no space inside")
        super().unexpected(expected)

    def skip_lines(self) -> None:
        while self.tokens[self.at] == "\n":
            self.at += 1

    def only_lists(self) -> bool:
        """Whether the statement is names up to its end, with no arrow and no tag."""
        tokens, at = self.tokens, self.at + 1
        if tokens[at] == "{":
            while tokens[at] not in ("}", END):
                at += 1
            at += 1
        while tokens[at] == "," or unquote(tokens[at]) is not None:
            at += 1
        return tokens[at] in ENDS

    def value(self) -> str:
        self.skip_lines()
        if self.take('""'):
            return ""
        value = "-" * self.take("-") + self.name("a value")
        while self.token == "-" and is_word(self.tokens[self.at + 1]):
            self.at += 1
            value += "-" + self.name()
        return value

    def tags(self, of_node: bool) -> Tags:
        self.expect("[")
        tags: Tags = {}
        while not self.take("]"):
            if self.take(",", ";", "\n"):
                continue
            start, key = self.at, self.name("a tag or ']'").lower()
            tags[key] = self.value() if self.take("=") else None
            if not of_node and gives_role(key, tags[key]):
                place = "an edge or the whole graph"
                cause = f"[{key}] stands on {place} here; tag the node on a line of its own"
                self.fail(cause, start)
        return tags
