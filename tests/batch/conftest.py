from concurrent.futures import Executor, Future

import pytest


class Inline(Executor):
    """Runs each chunk at once, and remembers the tasks."""

    _max_workers = 2

    def __init__(self):
        self.chunks = []

    @property
    def tasks(self):
        return [task for chunk in self.chunks for task in chunk]

    def submit(self, function, chunk):
        self.chunks.append(chunk.tasks)
        future = Future()
        try:
            future.set_result(self.run(function, chunk))
        except Exception as error:
            future.set_exception(error)
        return future

    def run(self, function, chunk):
        return function(chunk)


@pytest.fixture
def inline():
    return Inline()
