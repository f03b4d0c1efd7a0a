"""One run over the claims, in input order and in bounded memory."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import count, islice, takewhile
from numbers import Integral
from pathlib import Path

from tqdm import tqdm

from reasoner.batch.claims import read_claims, survey
from reasoner.batch.dispatch import Dispatcher
from reasoner.batch.files import read_records, rereadable
from reasoner.batch.pools import Pool
from reasoner.batch.results import ResultsFile
from reasoner.batch.values import Claim, Outcome, Settled
from reasoner.errors import DataError, ReasonerError
from reasoner.limits import Deadline

# Claims are read in blocks, and at most this far past the first that is unsettled.
_BLOCK = 500
_LOOKAHEAD = 20_000
_MOST_JOBS = 10_000


@dataclass(frozen=True)
class Batch:
    claims: Iterable[Claim]
    count: int
    # The users' fields, in order of first use.
    columns: Sequence[str]


@contextmanager
def open_batch(path: Path | int, output: Path | None, pool: Pool | None) -> Iterator[Batch]:
    """The claims of a file, or those at the descriptor of standard input.

    A first pass counts them, and refuses a file that is unreadable.
    """
    with suppress(OSError):
        if output is not None and os.path.samefile(path, output):  # noqa: PTH121
            raise DataError(f"{output} holds the claims; choose another file for the results")
    name = path if isinstance(path, Path) else "standard input"
    with rereadable(path) as readable:
        records = read_records(readable, name)
        total, columns = survey(pool.counting(records) if pool else records, name)
        folder = readable.parent if readable == path else Path()
        yield Batch(read_claims(read_records(readable, name), folder), total, columns)


def check_options(jobs: object, time_limit: float) -> None:
    if jobs is not None and not (isinstance(jobs, Integral) and 1 <= int(jobs) <= _MOST_JOBS):
        raise ReasonerError(f"jobs is a whole number from 1 to {_MOST_JOBS:,}, not {jobs!r}")
    Deadline(time_limit)  # It refuses a bad limit now, and not once for each claim.


def settle_batch(
    batch: Batch, pool: Pool, time_limit: float, output: Path | None
) -> Generator[Settled, None, None]:
    """Each claim with its outcome. What `output` already holds is not worked out again."""
    with ExitStack() as stack:
        results = None
        if output is not None:
            results = stack.enter_context(closing(ResultsFile(output, batch.columns, time_limit)))
        dispatcher = Dispatcher(pool, time_limit)
        stack.callback(dispatcher.cancel)
        progress = stack.enter_context(
            tqdm(total=batch.count, unit=" claims", leave=False, disable=None)
        )
        ready: dict[int, Settled] = {}
        claims = iter(batch.claims)
        read = given = 0
        more = True
        while more or given < read:
            if more and dispatcher.hungry and read - given < _LOOKAHEAD:
                block = list(islice(claims, _BLOCK))
                read, more = read + len(block), len(block) == _BLOCK
                kept, fresh, waiting = _sort_out(block, results)
                dispatcher.add(waiting)
            else:
                kept, fresh = [], dispatcher.collect()
            fresh = [(claim, _placed(claim, outcome)) for claim, outcome in fresh]
            progress.update(len(kept) + len(fresh))
            ready.update((settled[0].position, settled) for settled in kept + fresh)
            following = [ready.pop(at) for at in takewhile(ready.__contains__, count(given))]
            given += len(following)
            if results is not None:
                results.write(fresh, following)
            yield from following
        if results is not None:
            results.finish()


def _sort_out(
    claims: list[Claim], results: ResultsFile | None
) -> tuple[list[Settled], list[Settled], list[Claim]]:
    """The claims that an earlier run settled, the bad rows, and the rest."""
    kept, bad, waiting = [], [], []
    for claim in claims:
        if isinstance(claim.task, str):
            bad.append((claim, Outcome("error", reason=claim.task)))
        # An earlier error is worth another try.
        elif results and (outcome := results.recall(claim)) and outcome.status != "error":
            kept.append((claim, outcome))
        else:
            waiting.append(claim)
    return kept, bad, waiting


def _placed(claim: Claim, outcome: Outcome) -> Outcome:
    if outcome.status != "error":
        return outcome
    return outcome._replace(reason=f"{claim.place}: {outcome.reason}")
