import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--exhaustive",
        action="store_true",
        help="run the whole two-variable family and thousands of random claims",
    )


@pytest.fixture
def exhaustive(request):
    return request.config.getoption("--exhaustive")
