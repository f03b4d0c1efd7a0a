"""The grammar of graph text, which includes dagitty's and most of DOT."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate, count, groupby, product
from typing import NoReturn

from reasoner.errors import GraphError
from reasoner.syntax import limits
from reasoner.syntax.draft import Draft, Tags
from reasoner.syntax.graph_tokens import ARROWS, ENDS, OTHER_EDGES, GraphTokens
from reasoner.syntax.lookalikes import is_table
from reasoner.syntax.tags import ROLES, add_edges
from reasoner.syntax.tokens import END, unquote
from reasoner.values.graph import Edge
from reasoner.values.names import closest, listed, quote

KEYWORDS = frozenset({"missing", "latent", "observed", "selected", "monotone", "cluster"})
_HEADERS = frozenset({"dag", "digraph", "graph", "pdag"})
_OTHER_HEADERS = frozenset({"mag", "pag"})
_DOT_HEADERS = frozenset({"digraph", "graph"})
# Before brackets, these set the tags of the drawing, and in DOT of the nodes or edges that follow.
_DEFAULTS = frozenset({"graph", "node", "edge"})
_RESERVED = frozenset({*KEYWORDS, *ROLES, *_HEADERS, *_OTHER_HEADERS, *_DEFAULTS, "inside"})
# Outside DOT, `node [pos="1,2"]` is a variable called node.
_OWN_TAGS = ("pos", "label", "cluster")
_CIRCLE = re.compile(r"\so->\s|\s<-o\s")
_ROLE_LAST = re.compile(r"\S+(?: , \S+)*( is| are)? \w+")
_CONTINUATIONS = frozenset({"\n", "[", *OTHER_EDGES})


class GraphReader(GraphTokens):
    """Reads the statements of a text into a Draft."""

    def read(self) -> Draft:
        self.draft = Draft(self._fail_at_name)
        self._known: dict[str, str] = {}
        self._defaults: dict[str, Tags] = {"node": {}, "edge": {}}
        self._subgraphs: dict[str, list[str]] = {}
        self._variables: dict[str, bool] = {}
        # Each `selected A B`, as its first word and its names.
        self._selections: list[tuple[str, list[str]]] = []
        self.skip_lines()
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
            if word not in draft.names or word in names:
                draft.selected.update(names)
                continue
            # A node of selection seldom has a child, and never an indicator.
            unlikely = {parent for parent, _ in draft.directed}.union(
                draft.missing, *((name, name[2:]) for name in draft.names if name.startswith("R_"))
            )
            line = f"{word} {listed(names)}"
            if unlikely.intersection(names):
                draft.remarks.append(
                    f"{word} is a variable, so `{line}` is read as a list of nodes."
                    f" To select on one, write `{quote(names[0])} [selected]`."
                )
            else:
                draft.selected.update(names)
                draft.remarks.append(
                    f"`{line}` is read as a declaration, though {word} is a variable too."
                    f' If it is a list of nodes, write "{word}" in quotes.'
                )

    def _refuse_table(self) -> None:
        lines = (list(line) for _, line in groupby(self.tokens, ENDS.__contains__))
        bare = (
            [token for token in line if token != ","]
            for line in lines
            if line[0].lower() not in _RESERVED and all(t == "," or unquote(t) for t in line)
        )
        if "\n" in self.tokens and is_table(list(bare)):
            raise GraphError("this looks like a table of edges; write each edge as A -> B")

    def _fail_at_name(self, name: str, cause: str) -> NoReturn:
        if name not in self.draft.names:
            raise GraphError(cause)
        self.fail(cause, self.draft.names[name])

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
            if token == "," and depth:
                self.at += 1
            elif not self._special(starts_line, depth):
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
        word, leads = token.lower(), following == "{" or unquote(following)
        if leads and word in KEYWORDS and starts_line and not depth:
            if word == "selected" and not self.only_lists():
                return False
            self._declaration(word)
            return True
        if word == "inside" and starts_line and following.lower() == "drawn":
            self.at += 2
            self.draft.inside_drawn = True
            self._end_declaration()
            return True
        if following == "[" and word in _DEFAULTS:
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
        elif not depth and self._loose_declaration(starts_line):
            return True
        if leads and word in KEYWORDS:
            # A list of nodes may well hold one that is called `selected`.
            if word not in ("selected", "observed") or self.tokens[self.at - 2] in ARROWS:
                self.draft.misplaced.add(token)
            self.draft.remarks.append(
                f"{token} is read as a variable, since a declaration must start a line"
                " or follow ';', outside any group."
            )
        return False

    def _loose_declaration(self, starts_line: bool) -> bool:
        """Read `mising X`, `hidden U`, `X is missing` and the like, whose role would be lost."""
        tokens, start = self.tokens, self.at
        after_edge = tokens[start].lower() in KEYWORDS and tokens[start - 2] in ARROWS
        is_list = unquote(tokens[start]) and tokens[start + 1] not in ENDS
        if not ((starts_line or after_edge) and is_list and self.only_lists()):
            return False
        end = next(at for at in count(start) if tokens[at] in ENDS)
        written, advice = tokens[start], "A declaration starts its line, as in `{} X`."
        if tokens[start + 1] != "," and (keyword := self._meant(written)):
            advice = advice if after_edge else "Did you mean `{}`?"
        else:
            line = _ROLE_LAST.fullmatch(" ".join(tokens[start:end]))
            if not (line and (keyword := self._meant(written := tokens[end - 1]))):
                return False
            verb = [";"] * bool(line[1])
            tokens[start:end] = [written, *tokens[start : end - 1 - len(verb)], *verb]
        self.draft.remarks.append(
            f"{written} is read as a keyword. {advice.format(keyword)} If it is a variable,"
            f' write "{written}" in quotes.'
        )
        self._declaration(keyword)
        return True

    def _meant(self, token: str) -> str | None:
        """The keyword that a word is another word for, or a slip for, unless it is a variable."""
        word = token.lower()
        # `latnet` is a slip, but `patent` and `clustered` are words.
        near = (k for k in KEYWORDS - {"observed"} if k[0] == word[0] and len(word) <= len(k) + 1)
        keyword = ROLES.get(word) or (word.isalpha() and closest(word, near, cutoff=0.8))
        return keyword if keyword and not self._is_variable(token) else None

    def _is_variable(self, word: str) -> bool:
        """Whether a reserved word stands anywhere as no keyword could."""
        tokens, sets_tags = self.tokens, word.lower() in _DEFAULTS

        def is_beside_names(at: int) -> bool:
            before, after = tokens[at - 1], tokens[at + 1]
            is_declared = before in KEYWORDS or before == "as"
            return not is_declared and bool(unquote(before if after in ENDS else after))

        if word not in self._variables:
            depths = accumulate((token == "{") - (token == "}") for token in tokens)
            self._variables[word] = f"R_{word}" in tokens or any(
                tokens[at - 1] in ARROWS
                or (
                    tokens[at + 1] != "["
                    if sets_tags
                    else depth > bool(self._header) or not is_beside_names(at)
                )
                for at, depth in enumerate(depths)
                if tokens[at] == word and at >= self._body
                if tokens[at - 1] not in ("=", "[") and tokens[at + 1] != "{"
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
            arrow = ARROWS.get(tokens[self.at])
            if arrow is None:
                if not (tokens[self.at] in _CONTINUATIONS and self._continues()):
                    break
                if self.token == "[" and has_edges:
                    tags = tags | self.tags(of_node=False)
                elif self.token == "[":
                    self._tag([*self._listed_before(start), *left], self.tags(of_node=True))
                continue
            self.at += 1
            self.skip_lines()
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
        self.skip_lines()
        token = self.tokens[self.at]
        if token in OTHER_EDGES:
            self.fail(f"'{token}' has no direction in a dag; the edges are ->, <- and <->")
        if token == "[" or token in ARROWS:
            return True
        self.at = start
        return False

    def _listed_before(self, at: int) -> Iterator[str]:
        """As in DOT, the tags of `A, B [latent]` are A's too."""
        while self.tokens[at - 1] == "," and self.tokens[at - 2] in self._known:
            at -= 2
            if self.tokens[at - 1] not in ARROWS:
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
        if self.token == "{" or key.lower() in KEYWORDS or key.lower() in ROLES:
            self.fail("a declaration reads like `cluster C = {a, b}` or `missing a, b`", start)
        if not self._header and key != "bb":
            self.fail("expected an edge such as A -> B, but found '='", start + 1)
        self.value()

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
                if not braced and self.token in ENDS:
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
        if self.token not in ENDS:
            self.unexpected("a new line or ';' after the declaration")
