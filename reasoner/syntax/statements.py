"""The grammar of graph text, which includes dagitty's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby, product
from typing import NoReturn

from reasoner.errors import GraphError
from reasoner.syntax import limits
from reasoner.syntax.draft import Draft, Tags
from reasoner.syntax.lookalikes import is_old_dagitty, is_table
from reasoner.syntax.tags import ROLES, add_edges, gives_role
from reasoner.syntax.tokens import END, QUOTED, Tokens, unquote
from reasoner.values.graph import Edge
from reasoner.values.names import WORD, is_word, listed, quote

KEYWORDS = frozenset({"missing", "latent", "observed", "selected", "monotone", "cluster"})
_ARROWS = {"->": "->", "→": "->", "<-": "<-", "←": "<-", "<->": "<->", "↔": "<->"}
_OTHER_EDGES = frozenset({"--", "@->", "<-@", "@-@", "@--", "--@"})
_BENT_ARROW = re.compile("[-–—−]?[<>]|[~⟶⟵⟷⇒➔]")
_HEADERS = frozenset({"dag", "digraph", "graph", "pdag"})
_OTHER_HEADERS = frozenset({"mag", "pag"})
_DOT_HEADERS = frozenset({"digraph", "graph"})
# Before brackets, these set the tags of the drawing, and in DOT of the nodes or edges that follow.
_DEFAULTS = frozenset({"graph", "node", "edge"})
_RESERVED = frozenset({*KEYWORDS, *ROLES, *_HEADERS, *_OTHER_HEADERS, *_DEFAULTS, "inside"})
_CIRCLE = re.compile(r"\so->\s|\s<-o\s")
# In dagitty, a backslash continues a string on the next line, and + joins strings.
_PIECE = r'"(?:[^"\\\n]|\\[\s\S])*+"'
_STRING = rf"{_PIECE}(?:\s*\+\s*{_PIECE})*|{QUOTED}"
_needs_tidying = re.compile(r"[#/+\\]").search
_ENDS = frozenset({"\n", ";", "}", END})
_CONTINUATIONS = frozenset({"\n", "[", *_OTHER_EDGES})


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
        if is_old_dagitty(self.text):
            self.fail("this is dagitty's old format; load it in dagitty and copy the model code")
        if _needs_tidying(self.text):
            self._tidy()
        self.draft = Draft(self._fail_at_name)
        self._known: dict[str, str] = {}
        self._defaults: dict[str, Tags] = {"node": {}, "edge": {}}
        self._subgraphs: dict[str, list[str]] = {}
        self._variables: dict[str, bool] = {}
        # Each `selected A B`, as its first word and its names.
        self._selections: list[tuple[str, list[str]]] = []
        self._skip_lines()
        self._header = self._read_header()
        self._body = self.at
        self._edges = 0
        self._statements(0)
        if self._header:
            self.expect("}", "'}' to close the graph")
            # Declarations may follow the braces, so that a dagitty export can stay as it is.
            self._statements(0)
        if self.token != END:
            self.fail("this '}' closes nothing")
        self._settle_selections()
        if not (self._header or self.draft.directed or self.draft.bidirected):
            self._refuse_table()
        if not self.draft.names:
            raise GraphError("the graph is empty; write edges such as X -> Y; X -> R_Y")
        return self.draft

    def _settle_selections(self) -> None:
        """Beside a variable called `selected`, the line `selected A B` may only list nodes."""
        draft = self.draft
        for word, names in self._selections:
            if word in draft.names and word not in names and {*names} & dict(draft.directed).keys():
                draft.remarks.append(
                    f"{word} is a variable, so `{word} {listed(names)}` is read as a list of"
                    f" nodes. To select on one, write `{quote(names[0])} [selected]`."
                )
            else:
                draft.selected.update(names)

    def _refuse_table(self) -> None:
        lines = (list(line) for _, line in groupby(self.tokens, _ENDS.__contains__))
        bare = (
            [token for token in line if token != ","]
            for line in lines
            if line[0].lower() not in _RESERVED and all(t == "," or unquote(t) for t in line)
        )
        if "\n" in self.tokens and is_table(list(bare)):
            raise GraphError("this looks like a table of edges; write each edge as A -> B")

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
                    self._abut(tokens[self.at - 1], token)
                has_edges = self._chain(depth, mentioned)
                while not depth and self.take(",") and self.token not in _ENDS:
                    comma = self.at - 1
                    if self._chain(depth, mentioned) != has_edges:
                        self.fail("several names at one end need braces: {A, B} -> C", comma)
            starts_line = False

    def _abut(self, before: str, after: str) -> None:
        """Note a mere space between two statements, which may be a slip."""
        if "o" in (before, after) and _CIRCLE.search(self.text):
            self.fail("an edge with a circle, as in o->, is not read; the edges are ->, <- and <->")
        self.draft.abutting.append((before, after))

    def _special(self, word: str, starts_line: bool, depth: int) -> bool:
        """Read a statement that begins with a reserved word, if this is one."""
        token, following = self.tokens[self.at : self.at + 2]
        keyword = ROLES.get(word, word)
        if keyword in KEYWORDS and (following == "{" or unquote(following) is not None):
            usual = word in KEYWORDS and starts_line and not depth
            if (usual and word != "selected") or (
                not depth and self._only_lists() and (usual or not self._is_variable(token))
            ):
                self._declaration(keyword)
                return True
            if word in KEYWORDS and not usual:
                self.draft.remarks.append(
                    f"{token} is read as a variable, since a declaration must start a line"
                    " or follow ';', outside any group."
                )
        elif word == "inside" and starts_line and following.lower() == "drawn":
            self.at += 2
            self.draft.inside_drawn = True
            self._end_declaration()
            return True
        elif following == "[" and word in _DEFAULTS:
            key, sign = self.tokens[self.at + 2 : self.at + 4]
            dot = self._header in _DOT_HEADERS or (sign == "=" and key not in ("pos", "cluster"))
            if (dot or word == "graph") and not self._is_variable(token):
                self.at += 1
                tags = self._tags(of_node=word == "node")
                self._defaults = {**self._defaults, word: self._defaults.get(word, {}) | tags}
                return True
        elif word in _HEADERS or word in _OTHER_HEADERS:
            start = self.at
            if starts_line and self._read_header():
                self.fail(f"'{word} {{' must come first and once; start a title with #", start)
        return False

    def _only_lists(self) -> bool:
        """Whether the statement is names up to its end, with no arrow and no tag."""
        tokens, at = self.tokens, self.at + 1
        if tokens[at] == "{":
            while tokens[at] not in ("}", END):
                at += 1
            at += 1
        while tokens[at] == "," or unquote(tokens[at]) is not None:
            at += 1
        return tokens[at] in _ENDS

    def _is_variable(self, word: str) -> bool:
        """Whether a reserved word stands anywhere as no keyword could."""
        if word not in self._variables:
            tokens, tagged = self.tokens, word.lower() in _DEFAULTS
            self._variables[word] = any(
                tokens[at - 1] in _ARROWS
                or not (tokens[at + 1] == "[" if tagged else unquote(tokens[at + 1]))
                for at, token in enumerate(tokens)
                if token == word and tokens[at - 1] not in ("=", "[") and tokens[at + 1] != "{"
                if at >= self._body
            )
        return self._variables[word]

    def _chain(self, depth: int, mentioned: list[str]) -> bool:
        """Read a node, a group or a chain of edges. Return whether there was an edge."""
        tokens, draft, start = self.tokens, self.draft, self.at
        if tokens[start + 1] == "=":
            self._option()
            return False
        left = self._end(depth)
        mentioned += left
        arrows: list[Edge] = []
        tags = self._defaults["edge"]
        has_edges = False
        while True:
            arrow = _ARROWS.get(tokens[self.at])
            if arrow is None:
                if not (tokens[self.at] in _CONTINUATIONS and self._continues()):
                    break
                if self.token == "[" and has_edges:
                    tags = tags | self._tags(of_node=False)
                elif self.token == "[":
                    self._tag([*self._listed_before(start), *left], self._tags(of_node=True))
                continue
            self.at += 1
            self._skip_lines()
            right = self._end(depth)
            mentioned += right
            self._edges += len(left) * len(right)
            if self._edges > limits.MAX_EDGES:
                self.fail(limits.TOO_MANY_EDGES)
            edges = draft.bidirected if arrow == "<->" else arrows
            edges += product(right, left) if arrow == "<-" else product(left, right)
            left, has_edges = right, True
        if arrows:
            add_edges(draft, arrows, tags, lambda cause: self.fail(cause, start))
        return has_edges

    def _continues(self) -> bool:
        """Pass line breaks, if tags or an arrow follow them. Return whether they do."""
        start = self.at
        self._skip_lines()
        token = self.tokens[self.at]
        if token in _OTHER_EDGES:
            self.fail(f"'{token}' has no direction in a dag; the edges are ->, <- and <->")
        if token == "[" or token in _ARROWS:
            return True
        self.at = start
        return False

    def _listed_before(self, at: int) -> Iterator[str]:
        """As in DOT, the tags of `A, B [latent]` are A's too."""
        while self.tokens[at - 1] == "," and self.tokens[at - 2] in self._known:
            at -= 2
            if self.tokens[at - 1] not in _ARROWS:
                yield self._known[self.tokens[at]]

    def _tag(self, names: list[str], tags: Tags) -> None:
        for name in names:
            self.draft.tags.setdefault(name, {}).update(tags)

    def _end(self, depth: int) -> list[str]:
        """One end of an edge: a name, or a group in braces."""
        token = self.tokens[self.at]
        if token.lower() == "subgraph":
            start = self.at
            self.at += 1
            title = unquote(self.token)
            self.at += title is not None
            if self._header in _DOT_HEADERS:
                self._skip_lines()
            if self.token == "{":
                # A subgraph that is opened again still has its earlier nodes.
                names = self._subgraphs.setdefault(title, []) if title else []
                names += self._group(depth)
                return list(dict.fromkeys(names))
            self.at = start
        name = self._known.get(token)
        if name is not None:
            self.at += 1
            return [name]
        return self._group(depth) if token == "{" else [self._node()]

    def _group(self, depth: int) -> list[str]:
        if depth >= limits.MAX_DEPTH:
            self.fail(limits.TOO_DEEP)
        opening, defaults = self.at, self._defaults
        self.at += 1
        names = self._statements(depth + 1)
        if not self.take("}"):
            self.fail("this '{' is never closed", opening)
        self._defaults = defaults
        return list(dict.fromkeys(names))

    def _node(self) -> str:
        token = self.tokens[self.at]
        name = token if token[-1:] == "*" and len(token) > 1 else unquote(token)
        if name is None:
            self.unexpected("a name")
        self._known[token] = name
        if self._defaults["node"] and name not in self.draft.names:
            self._tag([name], self._defaults["node"])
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
        if self.token == "{" or key.lower() in KEYWORDS or gives_role(key.lower()):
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

    def _tags(self, of_node: bool) -> Tags:
        self.expect("[")
        tags: Tags = {}
        while not self.take("]"):
            if self.take(",", ";", "\n"):
                continue
            key = self.name("a tag or ']'").lower()
            if gives_role(key) and not of_node:
                place = "an edge or the whole graph"
                cause = f"[{key}] stands on {place} here; tag the node on a line of its own"
                self.fail(cause, self.at - 1)
            tags[key] = self._value() if self.take("=") else None
        return tags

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
            self._selections.append((self.tokens[start], self._names()))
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
                and not (self.token == "selected" and self._is_variable("selected"))
            ):
                self.fail("a second declaration needs a new line or ';' before it")
            else:
                names.append(self._node())

    def _end_declaration(self) -> None:
        if self.token not in _ENDS:
            self.unexpected("a new line or ';' after the declaration")
