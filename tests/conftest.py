import os
from concurrent.futures import Executor, Future

import clingo
import pytest

# The tests already run on every core, so numpy's own threads would only get in the way.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_addoption(parser):
    parser.addoption(
        "--exhaustive",
        action="store_true",
        help="run the whole two-variable family and thousands of random claims",
    )


@pytest.fixture
def exhaustive(request):
    return request.config.getoption("--exhaustive")


class Inline(Executor):
    """Runs each chunk at once, and remembers the tasks."""

    _max_workers = 2

    def __init__(self):
        self.chunks = []

    @property
    def tasks(self):
        return [task for chunk in self.chunks for task in chunk]

    def submit(self, function, tasks, time_limit):
        self.chunks.append(tasks)
        future = Future()
        try:
            future.set_result(self.run(function, tasks, time_limit))
        except Exception as error:
            future.set_exception(error)
        return future

    def run(self, function, tasks, time_limit):
        return function(tasks, time_limit)


@pytest.fixture
def inline():
    return Inline()


@pytest.fixture(autouse=True)
def no_clingo_warnings(monkeypatch):
    """A warning means an undefined atom or operation, which ASP would read as false."""
    messages = []

    def control(options):
        options = [option for option in options if option != "--warn=none"]
        return clingo.Control(options, lambda _, message: messages.append(message))

    monkeypatch.setattr("reasoner.logic.asp.Control", control)
    yield
    assert not messages
