"""The grammar of graph text, which includes dagitty's."""

from __future__ import annotations

import re
from itertools import product
from typing import NoReturn

from reasoner.errors import GraphError
from reasoner.syntax import limits
from reasoner.syntax.draft import Draft
from reasoner.syntax.tags import tag_edge, tag_nodes
from reasoner.syntax.tokens import END, Tokens
from reasoner.values.names import QUOTED, WORD, is_word, listed, quote, unquote

KEYWORDS = frozenset({"missing", "latent", "observed", "selected", "monotone", "cluster"})
_ARROWS = {"->": "->", "→": "->", "<-": "<-", "←": "<-", "<->": "<->", "↔": "<->"}
_OTHER_EDGES = frozenset({"--", "@->", "<-@", "@-@", "@--", "--@"})
_BENT_ARROW = re.compile("[-–—−]?[<>]|[~⟶⟵⟷⇒➔]")
_HEADERS = frozenset({"dag", "digraph", "graph", "pdag"})
_OTHER_HEADERS = frozenset({"mag", "pag"})
# Words whose attributes set the looks of the drawing, in dagitty and in DOT.
_GRAPH = frozenset({"graph"})
_DOT_DEFAULTS = frozenset({"graph", "node", "edge"})
_RESERVED = KEYWORDS | _HEADERS | _OTHER_HEADERS | _DOT_DEFAULTS | {"inside", "subgraph"}
_OLD_DAGITTY = re.compile(r"\s*(?:\S+ [1EOAU]{1,2}(?: @\S+)? *\n){2,}+\s*\n[^<>]*\Z")
# In dagitty, a backslash continues a string on the next line, and + joins strings.
_PIECE = r'"(?:[^"\\\n]|\\[\s\S])*+"'
_STRING = rf"{_PIECE}(?:\s*\+\s*{_PIECE})*|{QUOTED}"
_needs_tidying = re.compile(r"[#/+\\]").search
_ENDS = frozenset({"\n", ";", "}", END})
_CONTINUATIONS = frozenset({"\n", "[", "(", *_OTHER_EDGES})


class GraphReader(Tokens):
    """Reads the statements of a text into a Draft."""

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

    def read(self) -> Draft:
        if _OLD_DAGITTY.match(self.text):
            self.fail("this is dagitty's old format; load it in dagitty and copy the model code")
        if _needs_tidying(self.text):
            self._tidy()
        self.draft = Draft(self._fail_at_name)
        self._known: dict[str, str] = {}
        # Each `selected A B`, as its first token and its names.
        self._selections: list[tuple[int, list[str]]] = []
        self._skip_lines()
        self._header = self._read_header()
        self._statements(0)
        if self._header:
            self.expect("}", "'}' to close the graph")
            # Declarations may follow the braces, so that a dagitty export can stay as it is.
            self._statements(0)
        if self.token != END:
            self.fail("this '}' closes nothing")
        self._settle_selections()
        if not self.draft.names:
            raise GraphError("the graph is empty; write edges such as X -> Y; X -> R_Y")
        return self.draft

    def _settle_selections(self) -> None:
        """Beside a variable called `selected`, the line `selected A B` may only list nodes."""
        draft = self.draft
        for at, names in self._selections:
            word = self.tokens[at]
            if word in draft.names and word not in names and {*names} & dict(draft.directed).keys():
                draft.remarks.append(
                    f"{word} is a variable, so `{word} {listed(names)}` is read as a list of"
                    f" nodes. To select on one, write `{quote(names[0])} [selected]`."
                )
            else:
                draft.selected.update(names)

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
        if _BENT_ARROW.match(rest) and self.token not in _ARROWS:
            self.fail("the edges are ->, <- and <->, with no space inside")
        super().unexpected(expected)

    def _fail_at_name(self, name: str, cause: str) -> NoReturn:
        if name not in self.draft.names:
            raise GraphError(cause)
        self.fail(cause, self.draft.names[name])

    def _skip_lines(self) -> None:
        while self.tokens[self.at] == "\n":
            self.at += 1

    def _read_header(self) -> str:
        """Pass `dag name {`, if it is there, and return its first word."""
        start = self.at
        self.take("strict")
        kind = self.token.lower()
        if kind in _HEADERS or kind in _OTHER_HEADERS:
            self.at += 1
            self.at += unquote(self.token) is not None
            self._skip_lines()
            if self.take("{"):
                if kind in _OTHER_HEADERS:
                    self.fail(f"the edges of a {kind} mean something else; draw a dag", start)
                return kind
        self.at = start
        return ""

    def _statements(self, depth: int) -> list[str]:
        """Read up to a closing brace or the end, and return the names that were mentioned."""
        tokens = self.tokens
        mentioned: list[str] = []
        starts_line = True
        while True:
            token = tokens[self.at]
            if token == "\n" or token == ";":
                self.at += 1
                starts_line = True
                continue
            if token == "}" or token == END:
                return mentioned
            if token == "," and depth:
                self.at += 1
            elif (word := token.lower()) not in _RESERVED or not self._special(
                word, starts_line, depth
            ):
                if not (starts_line or depth):
                    self.draft.abutting.append((tokens[self.at - 1], token))
                has_edges = self._chain(depth, mentioned)
                while not depth and self.take(",") and self.token not in _ENDS:
                    comma = self.at - 1
                    if self._chain(depth, mentioned) != has_edges:
                        self.fail("several names at one end need braces: {A, B} -> C", comma)
            starts_line = False

    def _special(self, word: str, starts_line: bool, depth: int) -> bool:
        """Read a statement that begins with a reserved word, if this is one."""
        following = self.tokens[self.at + 1]
        if word == "selected" and self._edge_follows():
            return False
        if word in KEYWORDS and (following == "{" or unquote(following) is not None):
            if starts_line and not depth:
                self._declaration(word)
                return True
            self.draft.remarks.append(
                f"{self.token} is read as a variable, since a declaration must start a line"
                " or follow ';', outside any group."
            )
        elif word == "inside" and starts_line and following.lower() == "drawn":
            self.at += 2
            self.draft.inside_drawn = True
            self._end_declaration()
            return True
        elif following == "[" and word in (_DOT_DEFAULTS if self._header == "digraph" else _GRAPH):
            self.at += 1
            tag_edge(self._attributes(), self.fail)
            return True
        elif word == "subgraph" and self._header == "digraph":
            self.at += 1 if following == "{" else 2
            return True
        elif word in _HEADERS or word in _OTHER_HEADERS:
            start = self.at
            if starts_line and self._read_header():
                self.fail(f"'{word} {{' must come first and once; start a title with #", start)
        return False

    def _edge_follows(self) -> bool:
        """Whether the statement goes on past its list of names, to an arrow or a tag."""
        tokens, at = self.tokens, self.at + 1
        while tokens[at] in (",", "{") or unquote(tokens[at]) is not None:
            at += 1
        return tokens[at] in _ARROWS or tokens[at] == "["

    def _chain(self, depth: int, mentioned: list[str]) -> bool:
        """Read a node, a group or a chain of edges. Return whether there was an edge."""
        tokens, draft = self.tokens, self.draft
        if tokens[self.at + 1] == "=":
            self._option()
            return False
        left = self._end(depth)
        mentioned += left
        has_edges = False
        while True:
            arrow = _ARROWS.get(tokens[self.at])
            if arrow is None:
                if tokens[self.at] in _CONTINUATIONS and self._continues(left, has_edges):
                    continue
                return has_edges
            self.at += 1
            self._skip_lines()
            right = self._end(depth)
            mentioned += right
            total = len(draft.directed) + len(draft.bidirected) + len(left) * len(right)
            if total > limits.MAX_EDGES:
                self.fail(limits.TOO_MANY_EDGES)
            edges = draft.bidirected if arrow == "<->" else draft.directed
            edges += product(right, left) if arrow == "<-" else product(left, right)
            left, has_edges = right, True

    def _continues(self, names: list[str], has_edges: bool) -> bool:
        """Pass attributes, or line breaks inside a chain. Return whether the chain goes on."""
        start = self.at
        self._skip_lines()
        token = self.tokens[self.at]
        if token == "(" and names == ["dagitty"]:
            self.fail("this is R code; give only the model in its quotes, dag { ... }")
        if token in _OTHER_EDGES:
            self.fail(f"'{token}' has no direction in a dag; the edges are ->, <- and <->")
        if token == "[":
            opening = self.at
            attributes = self._attributes()

            def fail(cause: str) -> NoReturn:
                self.fail(cause, opening)

            if has_edges:
                tag_edge(attributes, fail)
            else:
                tag_nodes(self.draft, names, attributes, fail)
            return True
        if token in _ARROWS:
            return True
        self.at = start
        return False

    def _end(self, depth: int) -> list[str]:
        """One end of an edge: a name, or a group in braces."""
        name = self._known.get(self.tokens[self.at])
        if name is not None:
            self.at += 1
            return [name]
        if self.tokens[self.at] != "{":
            return [self._node()]
        if depth >= limits.MAX_DEPTH:
            self.fail(limits.TOO_DEEP)
        opening = self.at
        self.at += 1
        names = self._statements(depth + 1)
        if not self.take("}"):
            self.fail("this '{' is never closed", opening)
        return list(dict.fromkeys(names))

    def _node(self) -> str:
        token = self.tokens[self.at]
        name = token if token[-1:] == "*" and len(token) > 1 else unquote(token)
        if name is None:
            self.unexpected("a name")
        self._known[token] = name
        self.draft.names.setdefault(name, self.at)
        if len(self.draft.names) > limits.MAX_NODES:
            self.fail(limits.TOO_MANY_NODES)
        self.at += 1
        return name

    def _option(self) -> None:
        """Pass a setting of the drawing, such as `bb="0,0,1,1"`."""
        start = self.at
        key = self.name()
        self.at += 1
        if self.token == "{" or key.lower() in KEYWORDS:
            self.fail("a declaration reads like `cluster C = {a, b}` or `missing a, b`", start)
        if not self._header and key != "bb":
            self.fail("expected an edge such as A -> B, but found '='", start + 1)
        self._value()

    def _value(self) -> str:
        self._skip_lines()
        if self.take('""'):
            return ""
        value = "-" * self.take("-") + self.name("a value")
        while self.token == "-" and is_word(self.tokens[self.at + 1]):
            self.at += 1
            value += "-" + self.name()
        return value

    def _attributes(self) -> list[tuple[str, str | None]]:
        self.expect("[")
        attributes = []
        while not self.take("]"):
            if not self.take(",", ";", "\n"):
                key = self.name("a tag or ']'")
                attributes.append((key, self._value() if self.take("=") else None))
        return attributes

    def _declaration(self, keyword: str) -> None:
        draft, start = self.draft, self.at
        self.at += 1
        if keyword == "cluster":
            members = draft.clusters.setdefault(self._node(), set())
            if self.take("="):
                members.update(self._names())
        elif keyword == "missing":
            names = self._names(until="as")
            indicator = self._node() if self.take("as", "As", "AS") else None
            for name in names:
                earlier = draft.missing.get(name)
                if earlier and indicator and earlier != indicator:
                    both = f"{quote(earlier)} and {quote(indicator)}"
                    self.fail(f"{quote(name)} has two indicators, {both}", start)
                draft.missing[name] = indicator or earlier
        elif keyword == "selected":
            self._selections.append((start, self._names()))
        elif keyword == "monotone":
            chain = tuple(self._names())
            if len(chain) < 2 or len(set(chain)) < len(chain):
                self.fail("monotone needs two or more variables, each once, in order", start)
            draft.monotone.append(chain)
        else:
            (draft.latent if keyword == "latent" else draft.ordinary).update(self._names())
        self._end_declaration()

    def _names(self, until: str | None = None) -> list[str]:
        """One name or more, with optional commas and braces."""
        braced = self.take("{")
        while braced and self.take("\n"):
            pass
        names = [self._node()]
        while True:
            if self.take(","):
                if not braced and self.token in _ENDS:
                    self.fail("a list that goes on to another line needs braces", self.at - 1)
            elif braced and self.take("}"):
                return names
            elif braced:
                if not self.take("\n", ";"):
                    if self.token == END:
                        self.unexpected("'}'")
                    names.append(self._node())
            elif unquote(self.token) is None or (
                self.token.lower() == until and self.tokens[self.at - 1] != ","
            ):
                return names
            elif (
                self.token in KEYWORDS
                and unquote(self.tokens[self.at + 1]) not in (None, until)
                and (self.token != "selected" or self.tokens.count("selected") == 1)
            ):
                self.fail("a second declaration needs a new line or ';' before it")
            else:
                names.append(self._node())

    def _end_declaration(self) -> None:
        if self.token not in _ENDS:
            self.unexpected("a new line or ';' after the declaration")
