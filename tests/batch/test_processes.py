"""Real processes: signals, dying workers, bare scripts and a Dask cluster on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from benchmarks.families import bivariate

CLAIMS = bivariate(count=250)


@pytest.fixture
def command(tmp_path):
    (tmp_path / "claims.jsonl").write_text("\n".join(map(json.dumps, CLAIMS)))
    files = [tmp_path / "claims.jsonl", "-o", tmp_path / "results.jsonl"]
    return [sys.executable, "-m", "reasoner", "verify", *files]


@contextmanager
def started(command, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for_content(path, process):
    while not (path.exists() and path.stat().st_size):
        assert process.poll() is None
        time.sleep(0.005)


def assert_complete(path):
    rows = list(map(json.loads, path.read_text().splitlines()))
    assert [row["id"] for row in rows] == [claim["id"] for claim in CLAIMS]
    assert {row["status"] for row in rows} == {"answered"}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_finishes_after_a_signal(ending, command):
    results = command[-1]
    with started([*command, "--jobs", "1"]) as process:
        wait_for_content(results, process)
        # A terminal sends Ctrl-C to the workers too.
        (os.killpg if ending == signal.SIGINT else os.kill)(process.pid, ending)
        # The pipes close only when no worker is left.
        _, errors = process.communicate(timeout=60)
    assert "Traceback" not in errors
    kept = results.read_text().splitlines()
    assert 0 < len(kept) < len(CLAIMS)
    subprocess.run([*command, "--jobs", "1"], check=True, capture_output=True)
    assert_complete(results)
    assert set(kept) <= set(results.read_text().splitlines())


def test_a_killed_worker_costs_no_claim(command):
    with started([*command, "--jobs", "1"]) as process:
        wait_for_content(command[-1], process)
        children = psutil.Process(process.pid).children()
        (worker,) = (child for child in children if "LokyProcess" in " ".join(child.cmdline()))
        worker.kill()
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (0, "")
    assert_complete(command[-1])


def test_a_script_needs_no_main_guard_even_when_it_spawns(tmp_path):
    (tmp_path / "script.py").write_text(
        "import multiprocessing, reasoner\n"
        "multiprocessing.set_start_method('spawn')\n"
        "print(*reasoner.verify([{'graph': 'Y -> R_Y', 'query': 'P(Y)'}] * 2, jobs=2).verdict)\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("not_recoverable not_recoverable\n", "")


def test_the_command_reads_a_pipe_and_loads_no_pandas():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "reasoner", "verify", "-", "--json"],
        input="graph,query\nY -> R_Y,P(Y)\nY,P(Z)\n",
        capture_output=True,
        text=True,
    )
    assert [json.loads(row)["status"] for row in done.stdout.splitlines()] == ["answered", "error"]
    assert done.returncode == 2
    assert not {"pandas", "numpy"} & set(done.stderr.split())


def test_a_dask_cluster_needs_no_shared_disk(command, tmp_path):
    pytest.importorskip("distributed")
    (tmp_path / "graph.txt").write_text(CLAIMS[0]["graph"])
    claims = [{**CLAIMS[0], "graph": None, "graph_file": "graph.txt"}, *CLAIMS[1:]]
    (tmp_path / "claims.jsonl").write_text("\n".join(map(json.dumps, claims)))
    (tmp_path / "elsewhere").mkdir()
    contact = tmp_path / "scheduler.json"
    dask = [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    quiet = {"cwd": tmp_path / "elsewhere", "stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        scheduler = [*dask, "scheduler", *local, "--port", "0", "--scheduler-file", contact]
        wait_for_content(contact, stack.enter_context(started(scheduler, **quiet)))
        address = json.loads(contact.read_text())["address"]
        for _ in range(2):
            worker = [*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny"]
            stack.enter_context(started(worker, **quiet))
        scheduled = ["reasoner", "verify", command[4].name, *command[5:], "--scheduler", address]
        subprocess.run([sys.executable, "-m", *scheduled], check=True, cwd=tmp_path, timeout=120)
    assert_complete(command[-1])
