import os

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
