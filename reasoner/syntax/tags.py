"""What tags mean: those in square brackets, and the attributes of a networkx graph."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NoReturn

from reasoner.syntax.draft import Draft, Tags
from reasoner.syntax.hints import plain
from reasoner.syntax.suggestions import closest
from reasoner.values.graph import Edge
from reasoner.values.names import listed, quote

# The words that give a node a role, as dagitty, DoWhy, pgmpy and people spell them.
ROLES = {
    **dict.fromkeys(("latent", "latents", "unobserved", "unmeasured", "hidden"), "latent"),
    **dict.fromkeys(("missing", "incomplete", "partial", "partially_observed"), "missing"),
    **dict.fromkeys(("selected", "selection"), "selected"),
}
# These are ours, so a slip in one is an error. The others may mean something else to another tool.
_OWN_TAGS = ("latent", "unobserved", "missing", "selected", "cluster")
_LETTERS = {
    "l": "latent",
    "u": "latent",
    "s": "selected",
    "e": "exposure",
    "o": "outcome",
    "a": "adjusted",
}
_OBSERVED = ("observed", "observable", "measured")
_PARTLY = ("partial", "partially", "partly", "sometimes")
# Tags whose value is the word that counts, as in [type=latent].
_KINDS = ("kind", "type", "role", "roles", "status", "class", "node_type", "edge_type")
_ANSWERS: dict[str | None, bool] = {
    **dict.fromkeys(("1", "true", "yes", "t", "y", "always"), True),
    None: True,
    **dict.fromkeys(("", "0", "false", "no", "f", "n", "none", "never"), False),
}
_LOOKS = ("pos", "shape", "color", "fillcolor", "fontname", "fontsize", "fontcolor")
# As Graphviz, dot2tex and igraph call the text that is shown for a node.
LABELS = ("label", "xlabel", "texlbl", "name")
# With these, a node's other attributes in networkx are the user's own business.
NODE_TAGS = frozenset({*ROLES, *_OBSERVED, *_KINDS, *LABELS, "cluster", "indicator"})
_LATENT_LABEL = re.compile(r"(?:.*\()?(?:unobserved|unmeasured|latent)\)?", re.IGNORECASE)
# Whether DOT draws an arrowhead at the tail and at the head.
_ARROWHEADS = {"forward": (False, True), "back": (True, False), "both": (True, True)}


def _word(text: str) -> str:
    return re.sub("[ .-]", "_", text.strip().lower())


def _answer(value: str | None) -> bool | None:
    return _ANSWERS.get(value and _word(value))


def gives_role(key: str, value: str | None) -> bool:
    """Whether a tag says more of a node than that it is an ordinary variable."""
    if key in _OBSERVED:
        return _answer(value) is False or _word(value or "") in _PARTLY
    return (key in ROLES or key in ("l", "u", "cluster")) and _answer(value) is not False


def tag_nodes(draft: Draft) -> Iterator[str]:
    """Give each node the roles that its tags name, and yield remarks on the other tags."""
    idle: dict[str, set[str]] = {}
    yield from _bracketed_lists(draft)
    for name, tags in draft.tags.items():
        for key, value in tags.items():
            tag = _LETTERS.get(key, key) if value is None or _answer(value) else key
            if _tag_node(draft, name, tag, value):
                continue
            known = tag in idle or tag in _OBSERVED
            if not known and (meant := closest(tag, _OWN_TAGS, cutoff=0.8)):
                draft.fail(name, f"there is no tag [{key}]; did you mean [{meant}]?")
            idle.setdefault(tag, set()).add(name)
    for tag, names in sorted(idle.items()):
        advice = "; to condition on a variable, put it after the bar" * (tag == "adjusted")
        yield f"The tag [{quote(tag)}] on {listed(names)} does not change the query{advice}."
    dashed = {name for name, tags in draft.tags.items() if "dashed" in (tags.get("style") or "")}
    if dashed := dashed - draft.unobserved - draft.latent - draft.ordinary:
        line = f"latent {listed(dashed)}"
        yield f"A dashed outline has no effect. If it means never measured, add the line `{line}`."


def _bracketed_lists(draft: Draft) -> Iterator[str]:
    """`missing [X, Y]` is a declaration, if X and Y are nodes and the word is nowhere else."""
    for word in sorted(ROLES.keys() & draft.before_tags):
        found = [draft.spellings.twins(key) for key in draft.tags[word]]
        declared = (draft.missing, draft.missing.values(), draft.latent, draft.ordinary)
        edges = (*draft.directed, *draft.bidirected, *draft.monotone, *draft.clusters.values())
        used = any(word in names for names in (*declared, draft.selected, draft.clusters, *edges))
        if found and all(len(names) == 1 for names in found) and not used and [word] not in found:
            del draft.names[word], draft.tags[word]
            for (name,) in found:
                _give(draft, name, ROLES[word])
            yield f"{word} is read as a keyword. It needs no brackets, as in `{ROLES[word]} X`."


def _tag_node(draft: Draft, name: str, tag: str, value: str | None) -> bool:
    """Apply one tag. Return whether it is known."""
    answer, word = _answer(value), _word(value or "")
    if tag in _KINDS:
        if word.endswith("indicator"):
            return _tag_node(draft, name, "indicator", None)
        # There may be several, each with further words, as in "latent confounder, exposure".
        for kind in re.findall(r"[a-z]\w*", word):
            if role := ROLES.get(kind) or ROLES.get(kind.partition("_")[0]):
                return _tag_node(draft, name, role, None)
        return word in (*_OBSERVED, "variable", "cluster", "indicator_cluster")
    if tag in _OBSERVED and word in _PARTLY:
        _give(draft, name, "missing")
    elif tag in ROLES or tag in _OBSERVED:
        if answer is None and tag not in _OWN_TAGS:
            return _tag_node(draft, name, "kind", value)
        if answer is None:
            draft.fail(name, f"the tag [{tag}] on {quote(name)} takes no value but yes or no")
        if answer == (tag in ROLES):
            _give(draft, name, ROLES.get(tag, "latent"))
    elif tag == "cluster":
        if not value:
            draft.fail(name, 'the tag needs the name of a cluster: [cluster="C"]')
        draft.clusters.setdefault(value, set()).add(name)
        draft.names.setdefault(value, draft.names[name])
    elif tag == "indicator":
        if value and (value in draft.names or word not in ("0", "1", "no", "yes", "false", "true")):
            draft.missing[name] = value
            draft.names.setdefault(value, draft.names[name])
        elif answer:
            draft.tagged_indicators.add(name)
    elif tag in LABELS:
        if value and value != name:
            draft.foreign = True
            draft.labels.append((name, shown := plain(value)))
            if _LATENT_LABEL.fullmatch(shown):
                draft.called_latent.add(name)
    else:
        return tag == "style" or tag in _LOOKS
    return True


def _give(draft: Draft, name: str, role: str) -> None:
    if role == "missing":
        draft.missing.setdefault(name, None)
    else:
        (draft.unobserved if role == "latent" else draft.selected).add(name)


def add_edges(
    draft: Draft, edges: Iterable[Edge], tags: Tags, fail: Callable[[str], NoReturn]
) -> None:
    """Add edges written from tail to head, with the arrowheads that their tags give them."""
    words = {key: _word(value or "") for key, value in tags.items()}
    kinds = {words.get(key) for key in (*_KINDS, "label")} - {None}
    both = "bidirected" in tags and _answer(tags["bidirected"]) is not False
    if both or kinds & {"bidirected", "bi_directed", "bidirectional", "<_>"}:
        words["dir"] = "both"
    at_tail, at_head = _ARROWHEADS.get(words.get("dir") or "forward", (False, False))
    at_tail &= words.get("arrowtail") != "none"
    at_head &= words.get("arrowhead") != "none"
    if not (at_tail or at_head) or "undirected" in kinds:
        fail("an edge without an arrowhead has no direction; the edges are ->, <- and <->")
    if "invis" in words.get("style", ""):
        draft.remarks.append("An invisible edge counts as an edge.")
    if at_tail and at_head:
        draft.bidirected += edges
    else:
        draft.directed += edges if at_head else ((head, tail) for tail, head in edges)
