"""Ends that other processes close are as good as our own, and no process is relied on."""

import multiprocessing
import os

import loky
import pytest

from reasoner.bounding import cores
from reasoner.bounding.rounds import Rounds
from reasoner.processes import Processes
from tests.bounding.support import checked_bounds
from tests.truth import random_model

GRAPH = "X -> Y; X -> R_Y; Y -> R_X; R_X <-> R_Y"


def table():
    return checked_bounds(GRAPH, "P(Y | X)", random_model(GRAPH, 7, levels=2), time_limit=60).table


@pytest.fixture(scope="module")
def alone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        return table().to_numpy()


@pytest.fixture
def worked_on(alone, monkeypatch):
    """The open ends of each round in this process. The first two rounds do nothing."""
    counts, play = [], Rounds.play

    def counted(rounds):
        counts.append(len(rounds.open_ends()))
        return len(counts) <= 2 or play(rounds)

    monkeypatch.setattr(Rounds, "play", counted)
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    return counts


def test_the_ends_are_shared_out_and_come_back_with_their_witnesses(alone, worked_on):
    before = set(multiprocessing.active_children())
    assert table().to_numpy() == pytest.approx(alone, abs=1e-4)
    assert worked_on[:3] == [4, 4, 2] and worked_on[-1] == 0 and max(worked_on[2:]) == 2
    assert set(multiprocessing.active_children()) <= before


def test_the_ends_of_a_process_that_dies_are_taken_back(alone, worked_on, monkeypatch):
    class Dying(Processes):
        def submit(self, task, *given):
            return super().submit(os._exit, 1) if given else super().submit(task)

    monkeypatch.setattr(cores, "Processes", Dying)
    assert table().to_numpy() == pytest.approx(alone, abs=1e-4)


def test_a_worker_of_a_pool_starts_no_process(alone, worked_on, monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    monkeypatch.setattr(cores, "Processes", None)
    assert table().to_numpy() == pytest.approx(alone, abs=1e-4)
