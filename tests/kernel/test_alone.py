"""The kernel is small, stands apart from the search, and holds no lock across a fork."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from reasoner import recover

FOLDER = Path(__file__).parent / "saved"
SAVED = [
    saved
    for path in sorted(FOLDER.glob("*.jsonl"))
    for saved in map(json.loads, path.read_text(encoding="utf-8").splitlines())
    if "cluster" not in saved["graph"]
]

LOADED = """
import json, sys
from reasoner import check
assert all(map(check, json.load(sys.stdin)))
print(json.dumps({n: m.__file__ for n, m in sys.modules.items() if n.split(".")[0] == "reasoner"}))
"""

HELD = """
import gc, os
from reasoner.batch.worker import _TURN
from reasoner.search.collector import no_full_collections

usual = gc.get_threshold()
with _TURN, no_full_collections():
    assert gc.get_threshold() != usual
    if not (child := os.fork()):
        os._exit(gc.get_threshold() != usual or _TURN.locked())
    assert os.waitpid(child, 0)[1] == 0
assert gc.get_threshold() == usual
"""

FORK = """
import os, signal, threading
from reasoner import check, recover

def work():
    for graph in ("X -> Y -> R_X", "X -> Y -> R_Y", "cluster X = {a, b}; X -> Y; R_X"):
        assert check(recover(graph, "P(X, Y)").to_dict())

def keep_working():
    while not done.is_set():
        work()

work()
done = threading.Event()
thread = threading.Thread(target=keep_working)
thread.start()
statuses = []
for _ in range(25):
    done.wait(0.003)
    if not (child := os.fork()):
        signal.alarm(20)
        work()
        os._exit(0)
    statuses.append(os.waitpid(child, 0)[1])
    if statuses[-1]:
        break
done.set()
assert not any(statuses), statuses
"""


def lines_loaded(certificates):
    """By one process that checks them all, beside the parser's."""
    command = [sys.executable, "-c", LOADED]
    modules = json.loads(
        subprocess.check_output(command, input=json.dumps(certificates), text=True)
    )
    assert not [name for name in modules if name.startswith("reasoner.search")]
    return {
        name: len(Path(file).read_text(encoding="utf-8").splitlines())
        for name, file in modules.items()
        if not name.startswith("reasoner.syntax")
    }


def test_check_loads_few_lines_and_no_search():
    certificates = [saved for saved in SAVED if saved["format"] == 2]
    kinds = ('"parity"', '"rank"', '"pair"', "monotone", "selected", "OR(", " where")
    assert all(kind in json.dumps(certificates) for kind in kinds)
    named = recover("race -> Y -> Y_miss; race_obs -> Y; observed race_obs", "P(Y)")
    lines = lines_loaded([*certificates, named.to_dict()])
    assert sum(lines.values()) < 2500, lines


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_beside_a_busy_thread_does_not_hang():
    subprocess.run([sys.executable, "-c", FORK], check=True)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_during_a_long_search_or_a_batch_is_left_as_usual():
    subprocess.run([sys.executable, "-c", HELD], check=True)


@pytest.mark.parametrize("verdict", ["recoverable", "not_recoverable"])
def test_format_1_stays_within_the_limit_too(verdict):
    lines = lines_loaded([saved for saved in SAVED if saved["verdict"] == verdict])
    assert sum(lines.values()) < 2500, lines
