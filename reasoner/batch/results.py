"""The results file, which is also the record from which a run resumes.

Rows are appended as they come, so a crash can only tear the last. A second copy grows in input
order, without stale rows, and replaces the file in one step at the end.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import BinaryIO

from reasoner.batch.formats import Csv, Foreign, JsonLines, Row
from reasoner.batch.values import FINGERPRINT, Claim, Outcome, Settled, result_row
from reasoner.errors import DataError

# What was worked out, then which fields the row was written with.
_FINGERPRINT = re.compile(r"c([0-9a-f]{24})-([0-9a-f]{6})")


class ResultsFile:
    def __init__(self, path: Path, columns: Sequence[str], time_limit: float) -> None:
        self._path = path
        self._time_limit = float(time_limit)
        self._version = version("recoverability-reasoner")
        # An old file keeps its old header until it is replaced.
        self._old_form, self._new_form = _form(path, columns), _form(path, columns)
        self._resumed = False
        # The lines that were appended, by position, until their turn in the final copy.
        self._lines: dict[int, bytes] = {}
        with ExitStack() as stack, self._disk_errors():
            # A nameless database lives on disk, so memory does not grow with the earlier results.
            self._earlier = sqlite3.connect("")
            stack.callback(self._earlier.close)
            self._earlier.execute("CREATE TABLE outcomes (key TEXT PRIMARY KEY, outcome TEXT)")
            if path.exists() and not path.is_file():
                raise DataError(f"{path} is not a regular file; choose another for the results")
            self._ordered = stack.enter_context(TemporaryFile(dir=path.resolve().parent))
            self._ordered.write(self._new_form.header)
            self._journal = stack.enter_context(path.open("a+b"))
            self._resume(self._journal)
            self._open = stack.pop_all()

    def recall(self, claim: Claim) -> Outcome | None:
        """The outcome of an earlier run."""
        for limited in (False, True) if self._resumed else ():
            key = self._key(claim, limited)
            rows = self._earlier.execute("SELECT outcome FROM outcomes WHERE key = ?", (key,))
            for (outcome,) in rows:
                return Outcome(*json.loads(outcome))
        return None

    def write(self, fresh: Iterable[Settled], following: Iterable[Settled]) -> None:
        """Append the fresh rows, and add those that follow in input order to the final copy."""
        lines = {
            claim.position: self._line(self._old_form, claim, outcome)
            for claim, outcome in fresh
            if outcome.status != "error" or self.recall(claim) is None
        }
        if self._old_form.header == self._new_form.header:
            self._lines.update(lines)
        with self._disk_errors():
            self._journal.write(b"".join(lines.values()))
            self._journal.flush()
            self._ordered.writelines(
                self._lines.pop(claim.position, b"") or self._line(self._new_form, claim, outcome)
                for claim, outcome in following
            )

    def finish(self) -> None:
        target = self._path.resolve()
        with self._disk_errors(), ExitStack() as stack:
            with NamedTemporaryFile(dir=target.parent, suffix=".tmp", delete=False) as copy:
                stack.callback(Path(copy.name).unlink, missing_ok=True)
                self._ordered.seek(0)
                shutil.copyfileobj(self._ordered, copy)
                copy.flush()
                os.fsync(copy.fileno())
            shutil.copymode(target, copy.name)
            self._journal.close()
            Path(copy.name).replace(target)

    def close(self) -> None:
        with self._disk_errors():
            self._open.close()

    def _resume(self, file: BinaryIO) -> None:
        """Index the rows that are there, and only then cut off a torn one."""
        file.seek(0)
        end = 0
        try:
            for row in self._old_form.read(file):
                self._index(row)
                end = file.tell()
        except Foreign:
            raise DataError(
                f"{self._path} exists, and is not as `reasoner verify` wrote it."
                " It was left alone; choose another file for the results, or remove it"
            ) from None
        file.truncate(end)
        file.seek(max(0, end - 1))
        if file.read(1) != b"\n":
            file.write(b"\n" if end else self._old_form.header)

    def _index(self, row: Row) -> None:
        mark = _FINGERPRINT.fullmatch(str(row.pop(FINGERPRINT, "")))
        # A field that the user added since would be lost with the old file.
        if not mark or mark[2] != _layout(self._old_form.names(row)):
            raise Foreign
        outcome = json.dumps([row[name] for name in Outcome._fields])
        self._earlier.execute("REPLACE INTO outcomes VALUES (?, ?)", (mark[1], outcome))
        self._resumed = True

    def _key(self, claim: Claim, limited: bool) -> str:
        """An outcome that more time may improve stands only for the same time limit."""
        identity = ascii((self._version, claim.task[:], limited and self._time_limit))
        return blake2b(identity.encode(), digest_size=12).hexdigest()

    def _line(self, form: Csv | JsonLines, claim: Claim, outcome: Outcome) -> bytes:
        row = result_row(claim, outcome)
        key = self._key(claim, outcome.status == "undecided" or outcome.verdict == "unknown")
        row[FINGERPRINT] = f"c{key}-{_layout(form.names(row))}"
        return form.line(row)

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DataError(f"cannot write {self._path}: {error.strerror}") from None


def _form(path: Path, columns: Sequence[str]) -> Csv | JsonLines:
    if path.suffix.lower() == ".csv":
        return Csv(columns)
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        return JsonLines()
    raise DataError(f"the name of the results file must end in .jsonl or .csv, unlike {path}")


@lru_cache(maxsize=256)
def _layout(names: frozenset[str]) -> str:
    return blake2b(ascii(sorted(names)).encode(), digest_size=3).hexdigest()
