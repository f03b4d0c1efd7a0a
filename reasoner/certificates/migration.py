"""Bring a result of format 1 to format 2. The kernel then checks it like any other."""

from typing import Any

from reasoner.errors import at, require
from reasoner.kernel.certificate import FORMAT, Records, Saved, field, graph_in
from reasoner.kernel.obstruction import whole_table
from reasoner.syntax.queries import as_query
from reasoner.syntax.statements import GraphReader
from reasoner.values.names import listed


def migrated(saved: Saved) -> dict[str, Any]:
    require(saved.get("format") == 1, '"format" is not 1 throughout')
    saved = _as_it_was_read(saved)
    new = dict(saved) | {"format": FORMAT}
    if isinstance(saved.get("obstruction"), dict):
        new["obstruction"] = _as_it_was_read(saved["obstruction"])
    if "decided_for" not in saved:  # The first results of format 1 lack it.
        with at('"query"'):
            graph = graph_in(saved)
            query = as_query(field(saved, "query", str), graph)
        new["decided_for"] = str(whole_table(graph, query))
    if "cases" in saved:
        new["cases"] = list(map(migrated, field(saved, "cases", Records)))
    if "derivation" in saved:
        from reasoner.certificates.old_derivations import with_steps  # Only a "yes" needs rules.

        return with_steps(new)
    return new


def _as_it_was_read(saved: Saved) -> Saved:
    """In format 1, a name gives a role only beside its variable, as `X_miss` does beside X."""
    with at('"graph" cannot be read'):
        text = field(saved, "graph", str)
        draft = GraphReader(text).read()
    named, spellings = draft.names.keys() - draft.missing.values(), draft.spellings
    plain = [name for name in named if not (spellings.indicated(name) or spellings.proxied(name))]
    return {**saved, "graph": f"{text}\nobserved {{{listed(plain)}}}"} if plain else saved
