"""The grammar of graph text, which includes dagitty's and most of DOT."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby, product

from reasoner.errors import GraphError
from reasoner.syntax import limits
from reasoner.syntax.declarations import DEFAULTS, KEYWORDS, DeclarationReader
from reasoner.syntax.draft import Draft
from reasoner.syntax.graph_tokens import ARROWS, ENDS, OTHER_EDGES
from reasoner.syntax.lookalikes import is_table
from reasoner.syntax.tags import ROLES, add_edges
from reasoner.syntax.tokens import END, unquote
from reasoner.values.graph import Edge

_HEADERS = frozenset({"dag", "digraph", "graph", "pdag"})
_OTHER_HEADERS = frozenset({"mag", "pag"})
_DOT_HEADERS = frozenset({"digraph", "graph"})
_RESERVED = frozenset({*KEYWORDS, *ROLES, *_HEADERS, *_OTHER_HEADERS, *DEFAULTS, "inside"})
# Outside DOT, `node [pos="1,2"]` is a variable called node.
_OWN_TAGS = ("pos", "label", "cluster")
_CIRCLE = re.compile(r"\so->\s|\s<-o\s")
_NO_LIST = ENDS.union(ARROWS)
_CONTINUATIONS = frozenset({"\n", "[", *OTHER_EDGES})


class GraphReader(DeclarationReader):
    """Reads the statements of a text into a Draft."""

    def read(self) -> Draft:
        self._subgraphs: dict[str, list[str]] = {}
        self.skip_lines()
        self._header = self._read_header()
        self._body, self.draft.foreign = self.at, bool(self._header)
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

    def _refuse_table(self) -> None:
        lines = (list(line) for _, line in groupby(self.tokens, ENDS.__contains__))
        bare = (
            [token for token in line if token != ","]
            for line in lines
            if line[0].lower() not in _RESERVED and all(t == "," or unquote(t) for t in line)
        )
        if "\n" in self.tokens and is_table(list(bare)):
            raise GraphError("this looks like a table of edges; write each edge as A -> B")

    def _read_header(self) -> str:
        """Pass `dag name {`, if it is there, and return its first word."""
        start = self.at
        self.take("strict")
        kind = self.token.lower()
        if kind in _HEADERS or kind in _OTHER_HEADERS:
            self.at += 1
            self.at += self.token == '""' or unquote(self.token) is not None
            self.skip_lines()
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
            # Any word may be a slip for a keyword, but only at the head of a list outside groups.
            plain = token.lower() not in _RESERVED and (depth or tokens[self.at + 1] in _NO_LIST)
            if token == "," and depth:
                self.at += 1
            elif plain or not self._special(starts_line, depth):
                if not (starts_line or depth):
                    self._abut(tokens[self.at - 1], token)
                has_edges = self._chain(depth, mentioned)
                while not depth and self.take(",") and self.token not in ENDS:
                    comma = self.at - 1
                    if self._chain(depth, mentioned) != has_edges:
                        self.fail("several names at one end need braces: {A, B} -> C", comma)
            starts_line = False

    def _abut(self, before: str, after: str) -> None:
        """Note a mere space between two statements, which may be a slip."""
        if "o" in (before, after) and _CIRCLE.search(self.text):
            self.fail("an edge with a circle, as in o->, is not read; the edges are ->, <- and <->")
        self.draft.abutting.append((before, after))

    def _special(self, starts_line: bool, depth: int) -> bool:
        """Read a statement that is more than nodes and edges, if this is one."""
        token, following = self.tokens[self.at : self.at + 2]
        if following in ARROWS:
            return False
        word = token.lower()
        if following == "[" and word in DEFAULTS:
            key, sign = self.tokens[self.at + 2 : self.at + 4]
            dot = self._header in _DOT_HEADERS or (sign == "=" and key not in _OWN_TAGS)
            if (dot or word == "graph") and not self._is_variable(token):
                self.at += 1
                tags = self.tags(of_node=word == "node")
                self._defaults = {**self._defaults, word: self._defaults.get(word, {}) | tags}
                return True
        elif word in _HEADERS or word in _OTHER_HEADERS:
            start = self.at
            if starts_line and self._read_header():
                self.fail(f"'{word} {{' must come first and once; start a title with #", start)
        return self._declares(starts_line, depth)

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
            arrow = ARROWS.get(tokens[self.at])
            if arrow is None:
                if not (tokens[self.at] in _CONTINUATIONS and self._continues()):
                    break
                if self.token == "[" and has_edges:
                    tags = tags | self.tags(of_node=False)
                elif self.token == "[":
                    draft.before_tags.add(tokens[start])
                    self._tag([*self._listed_before(start), *left], self.tags(of_node=True))
                continue
            self.at += 1
            if tokens[self.at] == "\n":
                self.skip_lines()
            right = self._end(depth)
            mentioned += right
            self._edges += len(left) * len(right)
            if self._edges > limits.MAX_EDGES:
                self.fail(limits.TOO_MANY_EDGES)
            edges = draft.bidirected if arrow == "<->" else arrows
            edges += product(right, left) if arrow == "<-" else product(left, right)
            left, has_edges = right, True
        if arrows and tags:
            add_edges(draft, arrows, tags, partial(self.fail, at=start))
        else:
            draft.directed += arrows
        return has_edges

    def _continues(self) -> bool:
        """Pass line breaks, if tags or an arrow follow them. Return whether they do."""
        at = self.at
        while (token := self.tokens[at]) == "\n":
            at += 1
        if token in OTHER_EDGES:
            self.fail(f"'{token}' has no direction in a dag; the edges are ->, <- and <->", at)
        if continues := token == "[" or token in ARROWS:
            self.at = at
        return continues

    def _listed_before(self, at: int) -> Iterator[str]:
        """As in DOT, the tags of `A, B [latent]` are A's too."""
        while self.tokens[at - 1] == "," and self.tokens[at - 2] in self._known:
            at -= 2
            if self.tokens[at - 1] not in ARROWS:
                yield self._known[self.tokens[at]]

    def _end(self, depth: int) -> list[str]:
        """One end of an edge: a name, or a group in braces."""
        token = self.tokens[self.at]
        if token.lower() == "subgraph":
            start = self.at
            self.at += 1
            title = unquote(self.token)
            self.at += title is not None
            if self._header in _DOT_HEADERS:
                self.skip_lines()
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

    def _option(self) -> None:
        """Pass a setting of the drawing, such as `bb="0,0,1,1"`."""
        start = self.at
        key = self.name()
        self.at += 1
        if self.token == "{" or key.lower() in KEYWORDS or key.lower() in ROLES:
            self.fail("a declaration reads like `cluster C = {a, b}` or `missing a, b`", start)
        if not self._header and key != "bb":
            self.fail("expected an edge such as A -> B, but found '='", start + 1)
        self.value()
