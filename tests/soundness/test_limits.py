"""A search that is cut short says nothing false, and leaves nothing broken behind."""

import signal
from itertools import count

import pytest

from reasoner import limits, recover
from tests.soundness.judge import assert_sound

CLAIMS = {
    ("X -> Y -> R_X; X -> R_Y", "P(X, Y)"): "recoverable",
    ("A -> B -> X -> Y; X <-> A <-> Y; R_Y", "P(Y | do(X))"): "recoverable",
    ("Y -> C <-> R_Y", "P(Y | C)"): "not_recoverable",
    ("X -> Y -> {R_X R_Y}", "P(X)"): "not_recoverable",
}
each_claim = pytest.mark.parametrize("claim", CLAIMS, ids=str)


@each_claim
def test_the_lowest_limit_gives_the_right_answer_or_names_the_limit(claim):
    result = recover(*claim, time_limit=0)
    assert result.verdict == CLAIMS[claim] or "time limit" in result.reason
    assert_sound(result)


@each_claim
def test_time_may_run_out_at_any_point(claim, monkeypatch):
    # This clock gains a second whenever it is read, so each limit stops at another place.
    monkeypatch.setattr(limits, "monotonic", count().__next__)
    limit = 0
    while (result := recover(*claim, time_limit=limit)).verdict == "unknown":
        assert "time limit" in result.reason
        limit += 1 + limit // 4
    assert limit
    assert result.verdict == CLAIMS[claim]
    assert_sound(result)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@each_claim
def test_ctrl_c_may_land_at_any_point(claim):
    recover(*claim)
    # Python's own handler for Ctrl-C, fired by a timer that counts CPU time.
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for step in range(1, 30):
            with pytest.raises(KeyboardInterrupt):
                recover_until_interrupted(claim, after=step / 5000)
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert_sound(recover(*claim))


def recover_until_interrupted(claim, after):
    try:
        # Python drops an interrupt that lands in a finaliser, so the timer fires again.
        signal.setitimer(signal.ITIMER_VIRTUAL, after, 0.1)
        for _ in range(10_000):
            assert recover(*claim).verdict == CLAIMS[claim]
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
