"""On small matrices, BLAS's threads only wait for each other and change the rounding."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController


class Blas:
    """The libraries that are loaded when it is made. Finding them is too slow to do each time."""

    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas")

    def threads(self) -> dict[str, int]:
        return {its["filepath"]: its["num_threads"] for its in self._libraries.info()}

    @contextmanager
    def one_thread(self) -> Iterator[None]:
        # Where another search has set the limit, that one puts it back.
        several = [path for path, count in self.threads().items() if count != 1]
        with self._libraries.select(filepath=several).limit(limits=1):
            yield
