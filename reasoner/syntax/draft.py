"""What a graph's text says, before its names are given their roles."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NoReturn

from reasoner.syntax.spellings import Spellings
from reasoner.values.cached import cached_property
from reasoner.values.graph import Edge

# Each tag in lower case, with its value if it has one.
Tags = dict[str, str | None]


@dataclass
class Draft:
    # Raises an error that points to the first mention of a name: fail(name, cause).
    fail: Callable[[str, str], NoReturn]
    # Every name in order of appearance, with the token that first mentions it.
    names: dict[str, int] = field(default_factory=dict)
    directed: list[Edge] = field(default_factory=list)
    bidirected: list[Edge] = field(default_factory=list)
    # Each name declared missing, with the indicator named for it, if any.
    missing: dict[str, str | None] = field(default_factory=dict)
    latent: set[str] = field(default_factory=set)
    # Tagged as dagitty does: latent, unless there is an indicator.
    unobserved: set[str] = field(default_factory=set)
    selected: set[str] = field(default_factory=set)
    ordinary: set[str] = field(default_factory=set)
    clusters: dict[str, set[str]] = field(default_factory=dict)
    monotone: list[tuple[str, ...]] = field(default_factory=list)
    inside_drawn: bool = False
    tags: dict[str, Tags] = field(default_factory=dict)
    # The tokens that stand just before a node's tags, as the word of `missing [X, Y]` does.
    before_tags: set[str] = field(default_factory=set)
    # Each node with a text that a drawing shows for it, without markup.
    labels: list[tuple[str, str]] = field(default_factory=list)
    # Whether it has a header or a label, or is a network, and so is no text of our printer's.
    foreign: bool = False
    # Nodes whose name or label says that they are never measured.
    called_latent: set[str] = field(default_factory=set)
    # Tagged as indicators, without a word on whose.
    tagged_indicators: set[str] = field(default_factory=set)
    # The tokens on either side of a mere space between two statements.
    abutting: list[tuple[str, str]] = field(default_factory=list)
    # Keywords that stand before names, but where no declaration can start.
    misplaced: set[str] = field(default_factory=set)
    remarks: list[str] = field(default_factory=list)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.names)
