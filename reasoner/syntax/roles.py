"""Which names are indicators, and of what. Drawn proxies are folded away here."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import filterfalse, islice
from typing import NoReturn

from reasoner.syntax.draft import Draft
from reasoner.syntax.hints import Subjects, has_mark, plain, says_missing
from reasoner.syntax.slips import MOST_SEARCHES
from reasoner.syntax.spellings import Spellings
from reasoner.syntax.suggestions import closest
from reasoner.values.cached import cached_property
from reasoner.values.names import is_notable, listed, quote

_is_bare_indicator = re.compile(
    "(?:r|missingness|non.?response|response.?indicator)[0-9]*", re.IGNORECASE
).fullmatch


class Roles:
    """Finds `indicator_of`, for the variables and clusters whose indicators the text names."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.indicator_of = {name: given for name, given in draft.missing.items() if given}
        # Names that look special, and whose role is not yet known.
        self._open: list[str] = []
        # Each name whose label may make it an indicator, with the variable.
        self._labelled: list[tuple[str, str]] = []
        self._read_spellings()
        if draft.labels:
            self._read_labels()
        if self._open:
            self._fold_proxies()
            self._pair_records()

    @cached_property
    def _parents(self) -> dict[str, set[str]]:
        parents = defaultdict(set)
        for parent, child in self.draft.directed:
            parents[child].add(parent)
        return parents

    def _assign(self, variable: str, indicator: str) -> None:
        earlier = self.indicator_of.setdefault(variable, indicator)
        if earlier != indicator:
            self.draft.fail(
                indicator,
                f"{quote(variable)} has two indicators, {quote(earlier)} and {quote(indicator)};"
                " keep one, or declare the other with `observed` if it is an ordinary variable",
            )

    def _read_spellings(self) -> None:
        draft = self.draft
        declared = set(self.indicator_of.values())
        roles = (draft.missing, draft.latent, draft.selected, draft.clusters)
        for name in draft.names:
            if name in draft.ordinary or not is_notable(name, draft.names):
                continue
            variable = draft.spellings.indicated(name)
            if name in declared:
                if variable and variable not in draft.missing:
                    draft.remarks.append(
                        f"{quote(name)} is declared as the indicator of other variables,"
                        f" so it does not make {quote(variable)} partially observed."
                    )
            elif variable:
                self._assign(variable, name)
            elif not any(name in role for role in roles):
                self._open.append(name)

    def _read_labels(self) -> None:
        """A drawing shows the labels, so `m [label="R_Y"]` is the indicator of Y."""
        draft = self.draft
        texts = [*((name, name) for name in draft.names), *draft.labels]
        shown: dict[str, set[str]] = defaultdict(set)
        for name, text in texts:
            # A number in a label is an index, as in M_1, and not the node with that number.
            if not text.isdigit():
                shown[text].add(name)
        spellings, taken = Spellings(shown), {*draft.ordinary, *self.indicator_of.values()}
        for name, text in texts:
            if name in taken or not (is_notable(text, shown) and self._may_doubt(name)):
                continue
            meant = shown.get(spellings.indicated(text) or "", set()) - {name}
            if len(meant) == 1:
                self._read_as_indicator(name, *meant)
            elif meant or text[0] == "R" or "miss" in text.lower():
                for other in spellings.perhaps_indicated(text):
                    # Names beside names are asked about later.
                    if text != name or other not in draft.names:
                        meant |= shown[other]
                self._labelled += [(name, variable) for variable in sorted(meant)]

    def _may_doubt(self, name: str) -> bool:
        """A printed graph must read back, and it declares only notable names `observed`."""
        return self.draft.foreign or is_notable(name, self.draft.names)

    def _read_as_indicator(self, name: str, variable: str) -> None:
        self._assign(variable, name)
        self.draft.missing[variable] = name
        self.draft.remarks.append(
            f"{quote(name)} is read as the indicator of {quote(variable)}. If it is an"
            f" ordinary variable, add the line `observed {quote(name)}`."
        )

    def _pair_records(self) -> None:
        """With no node X, `X_miss` can only tell where `X_obs` has gaps.

        An edge from the one to the other stays open: it may be a cause, or a proxy's edge.
        """
        draft = self.draft
        passed = set(self.indicator_of.values())
        settled = {*self.indicator_of, *draft.latent, *draft.ordinary}
        for name in filterfalse(passed.__contains__, self._open):
            stem = draft.spellings.indicator_stem(name)
            found = draft.spellings.versions(stem) if stem and stem not in draft.names else []
            if len(found) == 1 and found[0] not in settled and name not in self._parents[found[0]]:
                settled.add(found[0])
                self._read_as_indicator(name, found[0])
        self._open = [name for name in self._open if name not in draft.missing]

    def _fold_proxies(self) -> None:
        draft = self.draft
        proxies = {name: of for name in self._open if (of := draft.spellings.proxied(name))}
        if not proxies:
            return
        for parent, child in draft.directed:
            if parent in proxies:
                self._refuse_proxy(parent, proxies[parent], f"has the child {quote(child)}")
        for name in (end for edge in draft.bidirected for end in edge if end in proxies):
            self._refuse_proxy(name, proxies[name], "has a bidirected edge")
        for proxy, variable in proxies.items():
            self._fold(proxy, variable, self._parents[proxy])
        draft.directed = [edge for edge in draft.directed if edge[1] not in proxies]
        for members in draft.clusters.values():
            members.difference_update(proxies)
        for proxy in proxies:
            if any(proxy in chain for chain in draft.monotone):
                self._refuse_proxy(proxy, proxies[proxy], "is listed in `monotone`")
            del draft.names[proxy]
        self._open = [name for name in self._open if name not in proxies]

    def _fold(self, proxy: str, variable: str, parents: set[str]) -> None:
        others = parents - {variable}
        if len(others) > 1:
            self._refuse_proxy(proxy, variable, f"has the parents {listed(parents)}")
        if others:
            (indicator,) = others
            known = self.indicator_of.get(variable)
            if known != indicator and (known or variable not in parents):
                self._refuse_proxy(proxy, variable, f"has the parent {quote(indicator)}")
            if known is None:
                self.indicator_of[variable] = self.draft.missing[variable] = indicator
        elif variable not in self.indicator_of and variable not in self.draft.missing:
            self._refuse_proxy(
                proxy, variable, f"has no indicator (add the line `missing {quote(variable)}`)"
            )

    def _refuse_proxy(self, proxy: str, variable: str, fault: str) -> NoReturn:
        self.draft.fail(
            proxy,
            f"{quote(proxy)} is read as the proxy of {quote(variable)}, but it {fault}. A proxy's"
            " only edges come from its variable and that variable's indicator. If it is a"
            f" variable of its own, add the line `observed {quote(proxy)}`",
        )

    def refuse_open_names(self, indicators: set[str]) -> None:
        """Ask about each name that may have been meant as an indicator or a proxy."""
        draft = self.draft
        settled = indicators.union(draft.ordinary, draft.latent, draft.clusters, self.indicator_of)
        for name in sorted(draft.tagged_indicators - settled):
            self._ask(name, "is tagged as an indicator", f"Add `missing X as {quote(name)}`. ")
        for name, variable in self._labelled:
            if name not in indicators and name != variable:
                self._ask_if_indicator(name, variable)
        self._refuse_open_spellings(indicators)
        self._weigh_hints(settled.union(draft.missing, draft.selected), indicators)

    def _refuse_open_spellings(self, indicators: set[str]) -> None:
        draft = self.draft
        names = [name for name in self._open if name not in indicators]
        if not names:
            return
        for name in names:
            if stem := draft.spellings.proxy_stem(name):
                self._refuse_stray_proxy(name, stem.casefold(), indicators)
        variables = draft.names.keys() - indicators
        # `missing X` names no indicator, so X may still have one under another spelling.
        unclaimed = variables - self.indicator_of.keys()
        for name in names:
            if name in ("R_", "r_"):
                self._ask(name, "names no variable", "Write an indicator as one word, R_X. ")
            if name.startswith(("R_", "r_")):
                meant = closest(name[2:], variables - {name})
                advice = f"Did you mean {quote(name[:2] + meant)}? " if meant else ""
                self._ask(
                    name, f"is the indicator of no variable: there is no {quote(name[2:])}", advice
                )
            for variable in draft.spellings.perhaps_indicated(name):
                # `observed X_obs` settles `X_miss` too.
                is_settled = (
                    variable in draft.ordinary
                    and draft.spellings.proxy_stem(variable)
                    and variable not in name
                )
                if variable in unclaimed and not is_settled:
                    self._ask_if_indicator(name, variable)

    def _ask_if_indicator(self, name: str, variable: str) -> None:
        if variable not in self.indicator_of and variable not in self.draft.latent:
            advice = f"If it is, add the line `missing {quote(variable)} as {quote(name)}`. "
            self._ask(name, f"may be the indicator of {quote(variable)}", advice)

    def _weigh_hints(self, settled: set[str], indicators: set[str]) -> None:
        """Ask about `ache_miss` beside `ache_score`, and remark on what is less plain."""
        draft = self.draft
        texts = [*((name, plain(name)) for name in draft.names), *draft.labels]
        hints = [(n, t) for n, t in texts if n not in settled and n in draft.names and has_mark(t)]
        if not hints:
            return
        unclaimed = draft.names.keys() - indicators.union(self.indicator_of, draft.latent)
        # `observed X_obs` settles `X_miss` too.
        unclaimed -= {name for name in draft.ordinary if Spellings.proxy_stem(name)}
        subjects = Subjects((name, text) for name, text in texts if name in unclaimed)
        doubts = {name: "X" for name, text in hints if _is_bare_indicator(text)}
        doubts = dict(islice(doubts.items(), 1))
        for count, (name, text) in enumerate(hints):
            meant, likely = subjects.of(name, text)
            if meant and likely and self._may_doubt(name):
                self._ask_if_indicator(name, meant)
            if not meant and count < MOST_SEARCHES and (stem := Spellings.indicator_stem(text)):
                meant = closest(stem, unclaimed - {name}, cutoff=0.8)
            if meant or says_missing(text):
                doubts[name] = meant or doubts.get(name, "X")
        draft.remarks += (
            f"{quote(name)} is read as an ordinary, fully observed variable. If it is an indicator,"
            f" add the line `missing {quote(meant)} as {quote(name)}`."
            for name, meant in islice(doubts.items(), MOST_SEARCHES)
        )

    def _refuse_stray_proxy(self, name: str, stem: str, indicators: set[str]) -> None:
        parents = self._parents[name]
        alike = sorted(other for other in parents if other.casefold().startswith(stem))
        paired = len(parents) == 2 and (alike or parents & indicators)
        if not paired and not name.endswith("*"):
            return
        # In `X_miss -> X_obs` with no node X, the question is about the indicator.
        indicated = map(self.draft.spellings.perhaps_indicated, parents)
        if len(alike) < 2 and any(name in variables for variables in indicated):
            return
        variable = next(iter(alike or sorted(parents - indicators)), None)
        advice = "If it is, name it after its variable, as X* is after X. "
        if paired and variable:
            (indicator,) = parents - {variable}
            line = f"missing {quote(variable)} as {quote(indicator)}"
            advice = f"If it is, remove it and add the line `{line}`. "
        self._ask(name, "may be a proxy", advice)

    def _ask(self, name: str, doubt: str, advice: str) -> NoReturn:
        self.draft.fail(
            name,
            f"{quote(name)} {doubt}. {advice}If it is an ordinary variable,"
            f" add the line `observed {quote(name)}`",
        )
