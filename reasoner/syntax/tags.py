"""What the tags in square brackets mean."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NoReturn

from reasoner.syntax.draft import Draft
from reasoner.values.names import closest, listed, quote

Attributes = list[tuple[str, str | None]]
Fail = Callable[[str], NoReturn]

_SYNONYMS = {
    "l": "latent",
    "u": "latent",
    "unobserved": "latent",
    "e": "exposure",
    "source": "exposure",
    "o": "outcome",
    "target": "outcome",
    "a": "adjusted",
    "s": "selected",
}
_BINDING = ("latent", "unobserved", "missing", "cluster", "selected")
_LOOKS = frozenset(
    {"pos", "label", "shape", "style", "color", "fillcolor", "fontname", "fontsize", "fontcolor"}
)
_ADVICE = {
    **dict.fromkeys(("hidden", "unmeasured"), "; a variable that is never measured is [latent]"),
    **dict.fromkeys(
        ("incomplete", "indicator", "partial", "partially_observed"),
        "; declare a partially observed variable with `missing X`, or `missing X as indicator`",
    ),
    "adjusted": "; to condition on a variable, put it after the bar",
}


def _meaning(key: str) -> str:
    return _SYNONYMS.get(key.lower(), key.lower())


def tag_nodes(draft: Draft, names: list[str], attributes: Attributes, fail: Fail) -> None:
    for key, value in attributes:
        tag = _meaning(key)
        if tag == "cluster":
            if not value or not names:
                fail('the tag needs the name of a cluster: [cluster="C"]')
            draft.clusters.setdefault(value, set()).update(names)
            draft.names.setdefault(value, draft.names[names[0]])
        elif tag in _BINDING:
            if value is not None and value.lower() not in ("1", "true", "yes"):
                fail(f"the tag [{key}] takes no value; keep it or leave it out")
            if tag == "latent":
                draft.unobserved.update(names)
            elif tag == "selected":
                draft.selected.update(names)
            else:
                draft.missing.update({name: draft.missing.get(name) for name in names})
        elif tag not in _LOOKS:
            if tag not in draft.idle_tags and tag != "observed":
                meant = closest(tag, _BINDING, cutoff=0.8)
                if meant:
                    fail(f"there is no tag [{key}]; did you mean [{meant}]?")
            draft.idle_tags.setdefault(tag, set()).update(names)


def tag_edge(attributes: Attributes, fail: Fail) -> None:
    """Attributes of an edge concern its looks. Refuse those that were meant to do more."""
    for key, value in attributes:
        if _meaning(key) in _BINDING:
            fail(f"[{key}] stands on an edge here; tag the node on a line of its own")
        if key == "dir" and value != "forward":
            fail(f"[dir={value}] is not read; draw the edge with ->, <- or <->")


def tag_remarks(draft: Draft) -> Iterator[str]:
    for tag, names in sorted(draft.idle_tags.items()):
        yield (
            f"The tag [{quote(tag)}] on {listed(names)} does not change the query"
            f"{_ADVICE.get(tag, '')}."
        )
