"""Run every example in the README and in docs/.

A page's `pycon` and `console` blocks run in order, in one scratch directory that has examples/.
"""

import doctest
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(pycon|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A command goes on after a backslash. What follows it, up to the next command, is its output.
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
LENIENCY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


def python_failures(block, names, place, line):
    test = doctest.DocTestParser().get_doctest(block, names, place, place, line)
    assert test.examples, f"{place}:{line}: a pycon block with no >>>"
    failures = []
    doctest.DocTestRunner(verbose=False, optionflags=LENIENCY).run(
        test, out=failures.append, clear_globs=False
    )
    names.update(test.globs)
    return failures


def shell_failures(block, place, line):
    assert block.startswith("$ "), f"{place}:{line}: a console block must start with $"
    environment = os.environ | {
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
        # Keeps the two streams in the order in which a terminal shows them.
        "PYTHONUNBUFFERED": "1",
    }
    failures = []
    for command, expected in COMMAND.findall(block):
        printed = subprocess.run(
            command,
            shell=True,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
        ).stdout
        matches = doctest.OutputChecker().check_output(expected, printed, LENIENCY)
        if not matches or "Traceback (most recent call last)" in printed:
            failures.append(f"{place}:{line}: $ {command}\nExpected:\n{expected}Got:\n{printed}")
    return failures


def page_failures(text, place):
    names, failures = {}, []
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start(2))
        if match[1] == "pycon":
            failures += python_failures(match[2], names, place, line)
        else:
            failures += shell_failures(match[2], place, line)
    return failures


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(page):
    failures = page_failures(page.read_text(encoding="utf-8"), page.name)
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


def test_only_wrong_examples_fail():
    page = "```pycon\n>>> x = 2\n```\n```pycon\n>>> x\n{}\n```\n```console\n$ echo a b\n{}\n```\n"
    assert page_failures(page.format("2", "a ..."), "page") == []
    assert len(page_failures(page.format("3", "b ..."), "page")) == 2
