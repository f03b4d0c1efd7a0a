"""The examples of Mohan and Pearl, the classics, and the two graphs that dropout changes."""

import pandas as pd
import pytest

from reasoner import estimate, recover
from tests.soundness.judge import assert_sound

MOHAN_AND_PEARL = [
    ("X -> Y -> R_X", "P(X, Y)"),
    ("Y -> {X R_X}; X -> R_Y; R_X -> R_Y", "P(X | Y)"),
    ("X -> Y -> Z -> R_X; {Y Z} -> R_Z; R_Y", "P(X)"),
    ("{X Y} -> C -> R_D -> {R_X R_Y}; X -> R_Y -> R_X; Y -> R_X; D; R_C", "P(X | D)"),
]
RECOVERABLE = {
    "napkin": ("A -> B -> X -> Y; X <-> A <-> Y; R_Y", "P(Y | do(X))"),
    "front door": ("X -> M -> Y; X <-> Y; X -> R_M; M -> R_Y", "P(Y | do(X))"),
    "crossed causes": ("X -> Y -> R_X; X -> R_Y", "P(X, Y)"),
    "indicators share a collider": ("X -> Y; R_X <-> Z <-> R_Y", "P(X, Y, Z)"),
    "odds ratios": (
        "A -> B -> C -> {R_A R_B}; A <-> C; A -> R_C; R_A <-> R_B",
        "P(A, B, C, R_A, R_B, R_C)",
    ),
    "collider left alone": ("Y -> C <-> R_Y", "P(Y)"),
    "collider adjusted": ("Y -> C <- W -> R_Y", "P(Y | C)"),
    "among the observed": ("Y -> R_Y", "P(Y | R_Y=0)"),
    "effect without the joint": ("Z -> X -> Y; Y <-> Z <-> R_Y", "P(Y | do(X))"),
}
NOT_RECOVERABLE = {
    "self-censoring": ("Y -> R_Y", "P(Y)"),
    "latent cause": ("latent U; Y <- U -> R_Y", "P(Y)"),
    "bow": ("X -> Y; X <-> Y", "P(Y | do(X))"),
    "criss-cross": ("Y -> {X R_X}; X -> R_Y; R_X -> R_Y", "P(X, Y)"),
    "collider conditioned": ("Y -> C <-> R_Y", "P(Y | C)"),
    "needs more than two levels": ("X -> Y -> {R_X R_Y}", "P(X)"),
    "crossed causes with a collider": (
        "Z -> {X Y}; X -> Y -> R_X; X -> R_Y; R_X <-> Z <-> R_Y",
        "P(X, Y, Z)",
    ),
}


def assert_verdict(graph, query, verdict, **options):
    result = recover(graph, query, **options)
    assert result.verdict == verdict
    assert_sound(result, seeds=range(3))


@pytest.mark.parametrize("method", ["auto", "recoverall"])
@pytest.mark.parametrize(("graph", "query"), MOHAN_AND_PEARL)
def test_the_examples_of_mohan_and_pearl_are_recovered(graph, query, method):
    assert_verdict(graph, query, "recoverable", method=method)


@pytest.mark.parametrize("method", ["auto", "recoverall"])
def test_their_first_example_prints_as_in_a_textbook(method):
    assert str(recover(*MOHAN_AND_PEARL[0], method=method).estimand) == "P(X* | Y, R_X=0) P(Y)"


@pytest.mark.parametrize("name", RECOVERABLE)
def test_classic_formulas_are_found(name):
    assert_verdict(*RECOVERABLE[name], "recoverable")


@pytest.mark.parametrize("name", NOT_RECOVERABLE)
def test_classic_obstructions_are_found(name):
    assert_verdict(*NOT_RECOVERABLE[name], "not_recoverable")


def test_dropout_loses_a_marginal():
    graph = "X -> Y -> R_X -> R_Y"
    assert_verdict(graph, "P(Y)", "recoverable")
    assert_verdict(f"{graph}; monotone X, Y", "P(Y)", "not_recoverable")


def test_dropout_gains_the_full_law():
    graph, query = "X -> Y; X -> R_Y; R_X -> R_Y", "P(X, Y, R_X, R_Y)"
    assert_verdict(graph, query, "not_recoverable")
    assert_verdict(f"{graph}; monotone X, Y", query, "recoverable")


def test_their_table_gives_their_joint():
    table = pd.DataFrame(
        {"X": [0, 0, 1, 1, None, None], "Y": [0, 1] * 3, "share": [0.2, 0.2, 0.1, 0.1, 0.2, 0.2]}
    )
    found = estimate(*MOHAN_AND_PEARL[0], table, weights="share").table.estimate
    assert found.to_dict() == pytest.approx(
        {(0, 0): 1 / 3, (0, 1): 1 / 3, (1, 0): 1 / 6, (1, 1): 1 / 6}
    )
