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

from reasoner import verify
from reasoner.batch.run import _BLOCK

GRAPH = "Y -> R_Y"
CLAIMS = [{"id": n, "graph": f"{GRAPH} # {n}", "query": "P(R_Y)"} for n in range(_BLOCK)]
CLAIMS.append({"id": "last", "graph_file": "graph.txt", "query": "P(Y)"})


@pytest.fixture
def command(tmp_path):
    (tmp_path / "claims.jsonl").write_text("\n".join(map(json.dumps, CLAIMS)))
    files = [tmp_path / "claims.jsonl", "-o", tmp_path / "results.jsonl"]
    return [sys.executable, "-m", "reasoner", "verify", *files]


@contextmanager
def started(command, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    # A shell's background job ignores Ctrl-C, and so would the command that it starts.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def halfway(command, folder):
    """The command, held at its last claim, whose graph file is a pipe."""
    os.mkfifo(folder / "graph.txt")
    with started([*command, "--jobs", "1"]) as process, (folder / "graph.txt").open("w") as pipe:
        yield process, pipe
    (folder / "graph.txt").unlink()


def wait_for_content(path, process):
    while not (path.exists() and path.stat().st_size):
        assert process.poll() is None
        time.sleep(0.005)


def assert_complete(path):
    rows = list(map(json.loads, path.read_text().splitlines()))
    assert [row["id"] for row in rows] == [claim["id"] for claim in CLAIMS]
    assert {row["status"] for row in rows} == {"answered"}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_finishes_after_a_signal(ending, command, tmp_path):
    results = command[-1]
    with halfway(command, tmp_path) as (process, _):
        # A terminal sends Ctrl-C to the workers too.
        (os.killpg if ending == signal.SIGINT else os.kill)(process.pid, ending)
        # The pipes close only when no worker is left.
        _, errors = process.communicate(timeout=60)
    assert "Traceback" not in errors
    kept = results.read_text().splitlines()
    assert 0 < len(kept) < len(CLAIMS)
    (tmp_path / "graph.txt").write_text(GRAPH)
    subprocess.run([*command, "--jobs", "1"], check=True, capture_output=True)
    assert_complete(results)
    assert set(kept) <= set(results.read_text().splitlines())


def test_a_killed_worker_costs_no_claim(command, tmp_path):
    with halfway(command, tmp_path) as (process, pipe):
        children = psutil.Process(process.pid).children()
        (worker,) = (child for child in children if "LokyProcess" in " ".join(child.cmdline()))
        worker.kill()
        pipe.write(GRAPH)
        pipe.close()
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
    distributed = pytest.importorskip("distributed")
    (tmp_path / "graph.txt").write_text(GRAPH)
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
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        scheduled = ["reasoner", "verify", command[4].name, *command[5:], "--scheduler", address]
        subprocess.run([sys.executable, "-m", *scheduled], check=True, cwd=tmp_path, timeout=120)
        chunks = client.run(lambda dask_worker: dask_worker.state.executed_count)
        found = verify(CLAIMS[:3], executor=client.get_executor())
    assert [count > 0 for count in chunks.values()] == [True, True]
    assert found.verdict.tolist() == ["recoverable"] * 3
    assert_complete(command[-1])
